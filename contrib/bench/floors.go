package main

import (
	"context"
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

func (d *direct) up(s *stack) {
	for _, service := range s.services {
		if d.piped {
			service.command = fmt.Sprintf("{ %s; } | cat >%s.log", service.command, service.name)
		}
		cmd := s.command(s.trial, shell, "-c", service.command)
		cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setpgid: true}
		if !s.ok(cmd.Start()) {
			return
		}
		d.children = append(d.children, cmd)
		if service.port != 0 {
			s.awaitHTTP(service)
		}
	}
}

func (d *direct) down(s *stack) {
	for _, child := range d.children {
		s.ok(syscall.Kill(-child.Process.Pid, syscall.SIGTERM))
	}
	for _, child := range d.children {
		_ = child.Wait() // It reports the signal just sent.
	}
	d.children = nil
}

func (s service) url() string { return fmt.Sprintf("http://127.0.0.1:%d/", s.port) }

func (s *stack) awaitHTTP(server service) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: waitLimit}
	s.poll(server.name+" to answer", func() bool {
		response, err := client.Get(server.url())
		return err == nil && s.ok(response.Body.Close())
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

func (b bare) up(s *stack) {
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
	s.finish(b.conn.Create(s.trial, slice, units...))
}

func (b bare) down(s *stack) { s.finish(b.conn.Stop(s.trial, s.id+".slice")) }

func (s *stack) finish(job *dbusclient.Job, err error) {
	if !s.ok(err) {
		return
	}
	ctx, cancel := context.WithTimeout(s.trial, waitLimit)
	defer cancel()
	result, err := job.Wait(ctx)
	if s.ok(err) && result != dbusclient.JobDone {
		s.ok(fmt.Errorf("a systemd job ended as %q", result))
	}
}
