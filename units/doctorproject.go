package units

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/load"
	"kranz/translate/shell"
	"kranz/units/command"
	"kranz/units/engine"
)

// examineProject checks a project's files, and returns the project if they load.
func (d *Diagnosis) examineProject(ctx context.Context, l loader) *config.Project {
	options, err := l.options()
	var project *config.Project
	if err == nil {
		project, err = load.Load(options)
	}
	for _, lack := range missingDotenvs(l.project.directory, project) {
		d.add("env_file", lack.name, Warn, "%s", lack)
	}
	if err != nil {
		examineFaults(d, l.project.directory, err)
		return nil
	}
	d.ServicesChecked = len(project.Services)
	d.add("config", project.Sources[0].DisplayPath, OK, "loads")
	for _, diagnostic := range project.Diagnostics {
		d.add("config", project.Sources[0].DisplayPath, Warn, "%s", diagnostic)
	}
	if err := CheckSchedules(ctx, project); err != nil {
		d.add("config", project.Sources[0].DisplayPath, Fail, "%s", Explain(err).Message)
	}
	d.add("dependencies", project.Title, OK, "all are known, and there is no cycle")

	for i := range project.Services {
		s := &project.Services[i]
		command := config.Command{Context: s.Context}
		if s.Lifecycle.Start != nil {
			command = *s.Lifecycle.Start
		}
		examineCommand(d, project, s.Name, command, options.Inherited(s.ID), true)
	}
	for _, a := range project.Actions() {
		examineCommand(d, project, a.ID(), a.Command, options.Inherited(a.OwnerID), false)
	}
	l.project.client.examinePorts(ctx, d, project, l.engine)
	return project
}

func examineFaults(d *Diagnosis, directory string, err error) {
	invalid, ok := errors.AsType[*config.Error](err)
	if !ok {
		d.add("config", directory, Fail, "%s", Explain(err).Message)
		return
	}
	for _, diagnostic := range invalid.Faults {
		check := "config"
		if strings.Contains(diagnostic.Code, "dependency") || invalid.Code == config.DependencyCycle {
			check = "dependencies"
		}
		d.add(check, diagnostic.File, Fail, "%s", diagnostic)
	}
}

// examineCommand checks where and how a command runs. Only with praise does it list what is in order.
func examineCommand(d *Diagnosis, project *config.Project, subject string, c config.Command, inherited []string, praise bool) {
	report := func(check string, status Verdict, detail string) {
		if status != OK || praise {
			d.add(check, subject, status, "%s", project.Mask(detail))
		}
	}
	if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
		report("directory", Fail, c.Dir+" is not a directory")
	} else {
		report("directory", OK, c.Dir)
	}
	for _, layer := range c.Environment {
		if layer.File != "" && !layer.Adjacent && missing(layer.File) {
			report("env_file", Warn, layer.File+" is missing, and is skipped")
		}
	}
	env, err := environ.Resolve(c.Environment, inherited, project.PortEnv)
	if err != nil {
		report("env_file", Fail, err.Error())
		return
	}
	if slices.ContainsFunc(c.Environment.Commands(), func(c *config.EnvCommand) bool { return c.Name == "" || c.Name == "PATH" }) {
		return // its PATH is not known without running that
	}
	if _, err := command.LookPath(c.Shell, c.Dir, env); err != nil && len(c.Argv) == 0 {
		report("shell", Fail, err.Error())
	}
	if program := programOf(c); program != "" {
		if path, err := command.LookPath(program, c.Dir, env); err != nil {
			report("command", Warn, err.Error())
		} else {
			report("command", OK, path)
		}
	}
}

// programOf returns the program that a command begins with, or "" where only a shell could tell.
func programOf(c config.Command) string {
	if len(c.Argv) == 0 {
		return shell.Program(c.Shell, c.Script)
	}
	if strings.Contains(c.Argv[0], "{{") {
		return "" // a parameter names it
	}
	return c.Argv[0]
}

func (c *Client) examinePorts(ctx context.Context, d *Diagnosis, project *config.Project, e *engine.Engine) {
	declarers := map[int]string{}
	var numbers []int
	for _, s := range project.Services {
		for _, port := range s.ClaimedPorts() {
			switch other := declarers[port]; {
			case s.Disabled:
			case other != "":
				d.add("port", s.Name, Fail, "port %d is declared by %s too", port, other)
			default:
				declarers[port], numbers = s.Name, append(numbers, port)
			}
		}
	}
	if len(numbers) == 0 {
		return
	}
	uses, err := c.InspectPorts(ctx, numbers)
	if err != nil {
		d.add("port", project.Title, Warn, "not checked: %s", Explain(err).Message)
	}
	for _, use := range uses {
		switch name := declarers[use.Port]; {
		case !use.InUse:
			d.add("port", name, OK, "port %d is free", use.Port)
		case e != nil && use.Runtime == e.Name, project.Service(name).Supervision == config.Detached:
			d.add("port", name, OK, "port %d is listening", use.Port)
		default:
			detail := engine.Holder{Listener: use.Listener, Runtime: use.Runtime, Service: use.Service}.Conflict().Message
			if use.Runtime != "" && hasFixedPort(project.Service(name), use.Port) {
				detail += ". " + autoPortAdvice(use.Port)
			}
			d.add("port", name, Warn, "%s", detail)
		}
	}
}
