package mcp

import (
	"context"
	"slices"

	"kranz/units/doctor"
	"kranz/units/linux/ports"
)

func portsTool() tool {
	type result struct {
		Services []service               `json:"services"`
		Owners   map[int]*ports.Listener `json:"owners"`
	}
	return define(about{
		name: "ports", title: "Service ports",
		description: "The process that listens on each port of the services. status has the numbers alone.",
	}, func(ctx context.Context, c *call, in selecting) (*result, error) {
		found, err := c.project.Ports(ctx, in.Selectors)
		if err != nil {
			return nil, err
		}
		answer := &result{}
		c.inHalf(func() { answer.Services = c.services(found.Services) })
		answer.Owners = fitMap(c, found.Owners, "listeners")
		return answer, nil
	})
}

func portInspectTool() tool {
	type arguments struct {
		Ports []int `arg:"ports,required" min:"1" max:"65535" help:"TCP port numbers"`
		scoped
	}
	type result struct {
		Ports []doctor.PortUse `json:"ports"`
	}
	return define(about{
		name: "port_inspect", title: "Who holds a port", needs: theHost,
		description: "Who holds these ports on this machine: a kranz service, an external process, or nobody. Needs no runtime.",
	}, func(ctx context.Context, c *call, in arguments) (*result, error) {
		uses, err := doctor.InspectPorts(in.Ports, nil)
		return &result{fit(c, uses, "ports")}, err
	})
}

func doctorTool() tool {
	return define(about{
		name: "doctor", title: "Check the setup", needs: theHost,
		description: "Check the configuration, directories, commands and ports, and this host's systemd. Needs no runtime.",
	}, func(ctx context.Context, c *call, _ scoped) (*doctor.Diagnosis, error) {
		d, err := c.client.Doctor(ctx, c.project)
		if err != nil {
			return nil, err
		}
		if !fits(c, d.Findings) {
			c.warnf("the checks that passed are left out")
			d.Findings = slices.DeleteFunc(d.Findings, func(f doctor.Finding) bool { return f.Status == doctor.OK })
		}
		d.Findings = fit(c, d.Findings, "findings")
		return d, nil
	})
}
