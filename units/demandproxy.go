package units

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/activation"

	"kranz/translate"
	"kranz/units/live"
	"kranz/units/state"
)

// wakeBackoff is how long connections are refused after a failed start, so
// that those which waited for it do not each cause another. An up ends it early.
const wakeBackoff = time.Second

// demandProxy passes the connections of an on_demand port to its service.
// systemd-socket-proxyd will not do: it has one fixed address, and sends to
// whoever holds that, whether or not the service runs.
type demandProxy struct {
	project   *Project
	key, name string
	idle      time.Duration
	failedAt  time.Time

	// The listener's deadline is the end of the idle time, and is unset while a connection is open.
	listener *net.TCPListener
	mu       sync.Mutex
	open     int
}

// ServeDemand serves the socket that systemd has passed to this process, for the
// service with this key in the runtime that Inside was given. It returns once
// the service has been idle and is down.
func (p *Project) ServeDemand(ctx context.Context, key string) error {
	d, err := p.newDemandProxy(key)
	if err != nil {
		return err
	}
	d.count(0)
	for {
		client, err := d.listener.AcceptTCP()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			if down, err := d.rest(ctx); down || err != nil {
				return err
			}
			d.count(0)
		case err != nil:
			return err
		default:
			d.serve(ctx, client)
		}
	}
}

func (p *Project) newDemandProxy(key string) (*demandProxy, error) {
	cfg, err := p.host.Config()
	if err != nil {
		return nil, err
	}
	listeners, err := activation.Listeners()
	if err != nil {
		return nil, err
	}
	for _, s := range cfg.Project.Services {
		if translate.ServiceKey(s.Name) == key && s.OnDemand != nil && len(listeners) == 1 {
			return &demandProxy{project: p, key: key, name: s.Name, idle: s.OnDemand.Idle, listener: listeners[0].(*net.TCPListener)}, nil
		}
	}
	return nil, fmt.Errorf("%s has no on_demand port", key)
}

// count changes the number of open connections. With none, the idle time starts afresh.
func (d *demandProxy) count(change int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var deadline time.Time
	if d.open += change; d.open == 0 && d.idle > 0 {
		deadline = time.Now().Add(d.idle)
	}
	_ = d.listener.SetDeadline(deadline) // the listener is never closed
}

// serve returns once the service is up or has failed. Later connections wait in the socket's queue.
func (d *demandProxy) serve(ctx context.Context, client *net.TCPConn) {
	d.count(1)
	port, up := d.port(true)
	if !up && (time.Since(d.failedAt) > wakeBackoff || d.project.host.Record(d.key).Phase() == live.Idle) {
		if err := d.wake(ctx); err != nil {
			log.Print(err)
		}
		if port, up = d.port(false); !up {
			d.failedAt = time.Now()
		}
	}
	go func() {
		defer d.count(-1)
		defer client.Close() //nolint:errcheck // there is nobody to tell
		if up {
			forward(client, port)
		}
	}()
}

// port returns the first port of the run in progress, if there is one that is,
// where that is asked for, past its start.
func (d *demandProxy) port(pastStart bool) (port int, ok bool) {
	rt := d.project.host
	r, err := rt.Update(d.key, nil)
	if err != nil || !r.Live() || r.Stopping || pastStart && r.ReadyAt.IsZero() {
		return 0, false
	}
	spec, err := rt.Spec(d.key)
	if err != nil || len(spec.Service.Ports) == 0 {
		return 0, false
	}
	return spec.Service.Ports[0].Number, true
}

// wake starts the service, and returns once it is ready or has failed.
func (d *demandProxy) wake(ctx context.Context) error {
	outcome, err := d.project.Apply(ctx, Request{Operation: Start, Selectors: []string{d.name}, Confirmed: true, reason: state.Demanded})
	if err == nil {
		_, err = d.project.AwaitReady(ctx, outcome, WaitOptions{})
	}
	return err
}

// rest stops the service unless something that runs depends on it, and reports whether it is down.
func (d *demandProxy) rest(ctx context.Context) (down bool, err error) {
	p := d.project
	switch r := p.host.Record(d.key); {
	case r.Operation != "":
		return false, nil
	case !r.Armed || !r.Active() || p.host.Closing():
		return true, nil
	}
	request := Request{Operation: Stop, Selectors: []string{d.name}, reason: state.Demanded}
	plan, err := p.Plan(ctx, request)
	if err != nil || len(plan.Targets) > 1 {
		return false, err
	}
	_, err = p.Apply(ctx, request)
	return true, err
}

// forward copies between a client and a loopback port until both have finished sending.
func forward(client *net.TCPConn, port int) {
	// A server that binds "localhost" may get either family.
	conn, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		conn, err = net.Dial("tcp", net.JoinHostPort("::1", strconv.Itoa(port)))
	}
	if err != nil {
		log.Printf("nothing accepts connections on port %d", port)
		return
	}
	defer conn.Close() //nolint:errcheck // there is nobody to tell
	server := conn.(*net.TCPConn)
	var wg sync.WaitGroup
	for _, pair := range [][2]*net.TCPConn{{client, server}, {server, client}} {
		wg.Go(func() {
			to, from := pair[0], pair[1]
			if _, err := io.Copy(to, from); err != nil || to.CloseWrite() != nil {
				_ = to.Close() // which ends the other direction too
			}
		})
	}
	wg.Wait()
}
