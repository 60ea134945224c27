package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"syscall"

	sdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"

	"kranz/dbusclient"
)

// Columns that rows are compared with.
const (
	ours           = "kranz"
	noManager      = "no manager"
	bareUnits      = "bare units"
	hookedUnits    = "bare units with hooks"
	pm2            = "pm2"
	processCompose = "process-compose"
	kranzOrg       = "kranz-org"
	// bestPeer stands for whichever of those three has the lowest median.
	bestPeer = "the best peer"
)

// direct runs services as its own children. It holds one stack at a time.
type direct struct {
	children []*exec.Cmd
	// piped sends each service's output through cat to NAME.log.
	piped bool
}

func (*direct) name() string { return noManager }

func (*direct) prepare(*stack) error { return nil }

func (d *direct) up(ctx context.Context, s *stack) error {
	for _, service := range s.services {
		if d.piped {
			service.command = fmt.Sprintf("{ %s; } | cat >%s.log", service.command, service.name)
		}
		cmd := s.command(ctx, shell, "-c", service.command)
		cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
		if err := cmd.Start(); err != nil {
			return err
		}
		d.children = append(d.children, cmd)
		if service.port != 0 {
			if err := awaitHTTP(ctx, service); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *direct) down(context.Context, *stack) error {
	var err error
	for _, child := range d.children {
		err = errors.Join(err, syscall.Kill(-child.Process.Pid, syscall.SIGTERM))
	}
	for _, child := range d.children {
		_ = child.Wait() // It reports the signal just sent.
	}
	d.children = nil
	return err
}

func (s service) url() string { return fmt.Sprintf("http://127.0.0.1:%d/", s.port) }

func awaitHTTP(ctx context.Context, s service) error {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: waitLimit}
	return poll(ctx, s.name+" to answer", func() (bool, error) {
		response, err := client.Get(s.url())
		if err != nil {
			return false, nil
		}
		return true, response.Body.Close()
	})
}

// bare is the least that systemd can do: one call starts a unit per service,
// and one call stops their slice.
type bare struct {
	conn *dbusclient.Conn
	// hooked has systemd run an empty script wherever it runs kranz's hook.
	hooked bool
}

func (b bare) name() string {
	if b.hooked {
		return hookedUnits
	}
	return bareUnits
}

func (bare) prepare(*stack) error { return nil }

func (b bare) up(ctx context.Context, s *stack) error {
	var units []dbusclient.Unit
	var names []string
	for _, service := range s.services {
		name := s.id + "-" + service.name + ".service"
		names = append(names, name)
		properties := []sdbus.Property{
			sdbus.PropExecStart([]string{shell, "-c", service.command}, false),
			sdbus.PropSlice(s.id + ".slice"),
			{Name: "WorkingDirectory", Value: dbus.MakeVariant(s.dir)},
			{Name: "CollectMode", Value: dbus.MakeVariant("inactive-or-failed")},
		}
		if b.hooked {
			hook := sdbus.PropExecStart([]string{"/bin/sh", "/dev/null"}, false).Value
			properties = append(properties, sdbus.Property{Name: "ExecStop", Value: hook}, sdbus.Property{Name: "ExecStopPost", Value: hook})
		}
		units = append(units, dbusclient.Unit{Name: name, Properties: properties})
	}
	slice := dbusclient.Unit{Name: s.id + ".slice", Properties: []sdbus.Property{sdbus.PropWants(names...)}}
	job, err := b.conn.Create(ctx, slice, units...)
	if err != nil {
		return err
	}
	return finish(ctx, job)
}

func (b bare) down(ctx context.Context, s *stack) error {
	job, err := b.conn.Stop(ctx, s.id+".slice")
	if err != nil {
		return err
	}
	return finish(ctx, job)
}

func finish(ctx context.Context, job *dbusclient.Job) error {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	result, err := job.Wait(ctx)
	if err == nil && result != dbusclient.JobDone {
		return fmt.Errorf("a systemd job ended as %q", result)
	}
	return err
}
