package main

import (
	"bytes"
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
	children map[string]*exec.Cmd
	// piped sends each service's output through cat to its log.
	piped bool
}

func (*direct) name() string { return noManager }

func (*direct) prepare(*stack) error { return nil }

func (d *direct) up(s *stack) {
	d.children = map[string]*exec.Cmd{}
	for _, service := range s.services {
		for _, dependency := range service.after {
			d.awaitReady(s, dependency)
		}
		switch {
		case d.piped:
			service.command = fmt.Sprintf("{ %s; } | cat >%q", service.command, s.logOf(service))
		case service.task, service.readyLine != "":
			s.ok(os.WriteFile(s.logOf(service), nil, 0o600))
			service.command = fmt.Sprintf("exec &>>%q; %s", s.logOf(service), service.command)
		}
		cmd := s.command(s.trial, shell, "-c", service.command)
		cmd.Dir = s.path(service.dir)
		cmd.Stderr = os.Stderr
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if !s.ok(cmd.Start()) {
			return
		}
		d.children[service.name] = cmd
	}
}

func (d *direct) awaitReady(s *stack, service service) {
	switch {
	case s.trial.Err() != nil:
	case service.task:
		s.ok(d.children[service.name].Wait())
		delete(d.children, service.name)
	case service.readyLine != "":
		s.awaitLogged(service, service.readyLine)
	default:
		s.awaitHTTP(service.url())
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

// logOf returns the file that has a service's output under no manager.
func (s *stack) logOf(service service) string { return s.path("." + service.name + ".log") }

func (s *stack) awaitLogged(service service, text string) {
	s.poll(service.name+" to print "+text, func() bool {
		log, err := os.ReadFile(s.logOf(service))
		return s.ok(err) && bytes.Contains(log, []byte(text))
	})
}

func (s service) url() string { return fmt.Sprintf("http://127.0.0.1:%d/", s.port) }

// awaitHTTP returns at the first good response.
func (s *stack) awaitHTTP(url string) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: waitLimit}
	s.poll(url+" to answer", func() bool {
		response, err := client.Get(url)
		return err == nil && s.ok(response.Body.Close()) && response.StatusCode == http.StatusOK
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
