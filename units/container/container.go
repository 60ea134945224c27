package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/units/history"
	"kranz/units/linux/proc"
)

// Container is one container of an engine.
type Container history.Container

func (c Container) engine() Engine { return Engine(c.Socket) }

func (c Container) path(rest string) string { return "/containers/" + c.ID + rest }

// Details is what kranz uses of an engine's description of a container.
type Details struct {
	ID    string
	State struct {
		Running, Paused, OOMKilled bool
		Pid, ExitCode              int
		StartedAt                  time.Time
		Health                     struct {
			// Status is empty with no healthcheck.
			Status string
			Log    []struct{ Output string }
		}
	}
	Config struct {
		Tty bool
		// ExposedPorts has keys such as 5432/tcp.
		ExposedPorts map[string]struct{}
	}
	Mounts []struct {
		Type, Name string
		RW         bool
	}
}

// Inspect describes the container as it is now.
func (c Container) Inspect(ctx context.Context) (*Details, error) {
	d := &Details{}
	return d, c.engine().call(ctx, http.MethodGet, c.path("/json"), d)
}

// Cgroup returns the cgroup of a container that runs on this kernel, or "".
// The PID that an engine in a virtual machine gives is of no process here, or of an unrelated one.
func (d *Details) Cgroup() string {
	if cgroup := proc.Cgroup(d.State.Pid); strings.Contains(cgroup, d.ID) {
		return cgroup
	}
	return ""
}

// Exposed returns the TCP ports that its image or its file says that it listens on.
func (d *Details) Exposed() (ports []int) {
	for key := range d.Config.ExposedPorts {
		if port, err := strconv.Atoi(strings.TrimSuffix(key, "/tcp")); err == nil {
			ports = append(ports, port)
		}
	}
	slices.Sort(ports)
	return ports
}

// Generation stands for the container's data, and changes when a volume is made anew.
// With nothing mounted to write to, the data is in the container itself.
func (c Container) Generation(ctx context.Context, d *Details) (string, error) {
	var places []string
	for _, m := range d.Mounts {
		switch {
		case m.RW && m.Type == "bind":
			places = append(places, "a directory")
		case m.RW && m.Type == "volume":
			var volume struct{ CreatedAt string }
			if err := c.engine().call(ctx, http.MethodGet, "/volumes/"+m.Name, &volume); err != nil {
				return "", err
			}
			places = append(places, m.Name+" "+volume.CreatedAt)
		}
	}
	slices.Sort(places)
	return cmp.Or(strings.Join(slices.Compact(places), ", "), d.ID), nil
}

// Start starts the container.
func (c Container) Start(ctx context.Context) error {
	return c.engine().call(ctx, http.MethodPost, c.path("/start"), nil)
}

// Stop sends the image's stop signal, and SIGKILL after grace. It returns once the container has ended or is gone.
func (c Container) Stop(ctx context.Context, grace time.Duration) error {
	err := c.engine().call(ctx, http.MethodPost, c.path(fmt.Sprintf("/stop?t=%.0f", math.Ceil(grace.Seconds()))), nil)
	if IsGone(err) {
		return nil
	}
	return err
}

// Running reports whether the container runs. One that is gone does not.
func (c Container) Running(ctx context.Context) (bool, error) {
	d, err := c.Inspect(ctx)
	if IsGone(err) {
		return false, nil
	}
	return d.State.Running || d.State.Paused, err
}

// OpenWait returns a connection that the engine closes when the container ends. Any program can wait on that.
func (c Container) OpenWait(ctx context.Context) (*os.File, error) {
	conn, err := c.engine().dial(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	if _, err := fmt.Fprintf(conn, "POST %s HTTP/1.0\r\nHost: engine\r\nContent-Length: 0\r\n\r\n", c.path("/wait")); err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn).File()
}

// Watch calls see with the container's details, now and after each of its events, until ctx ends or the engine hangs up.
func (c Container) Watch(ctx context.Context, see func(*Details)) error {
	look := func() error {
		d, err := c.Inspect(ctx)
		if err == nil {
			see(d)
		}
		return err
	}
	// An engine may answer only with its first event, so the first look cannot wait for that. Events since then are replayed.
	since := timestamp(time.Now())
	if err := look(); err != nil {
		return err
	}
	body, err := c.engine().open(ctx, http.MethodGet, "/events?since="+since+"&"+filter("container", c.ID))
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	for events := json.NewDecoder(body); err == nil; {
		if err = events.Decode(&struct{}{}); err == nil {
			err = look()
		}
	}
	return err
}

func timestamp(t time.Time) string { return fmt.Sprintf("%d.%09d", t.Unix(), t.Nanosecond()) }

// listed is a container in an engine's list.
type listed struct {
	ID    string
	Names []string
	Ports []struct {
		PrivatePort, PublicPort int
		Type                    string
	}
}

func (e Engine) list(ctx context.Context, query string) (all []listed, err error) {
	return all, e.call(ctx, http.MethodGet, "/containers/json?"+query, &all)
}

func (e Engine) container(l listed) Container {
	c := Container{Socket: string(e), ID: l.ID, Name: l.ID}
	// Each link to it gives a container a further name, with a slash inside.
	for _, name := range l.Names {
		if name = strings.TrimPrefix(name, "/"); !strings.Contains(name, "/") {
			c.Name = name
		}
	}
	return c
}

// ErrNotPublished says that no running container of an engine has a port.
var ErrNotPublished = errors.New("no container publishes the port")

// Publishing returns the container behind a port of the host, and its own port.
func (e Engine) Publishing(ctx context.Context, port int) (c Container, target int, err error) {
	all, err := e.list(ctx, "")
	if err != nil {
		return c, 0, err
	}
	for _, l := range all {
		for _, p := range l.Ports {
			if p.PublicPort == port && p.Type == "tcp" {
				return e.container(l), p.PrivatePort, nil
			}
		}
	}
	return c, 0, ErrNotPublished
}
