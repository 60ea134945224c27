// Package proxy passes the connections of an on_demand port to its service, which
// it starts at the first and stops when idle. systemd-socket-proxyd will not do: it
// has one fixed address, and sends to whoever holds that, whether or not the service runs.
package proxy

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
	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// wakeBackoff is how long connections are refused after a failed start, so
// that those which waited for it do not each cause another. An up ends it early.
const wakeBackoff = time.Second

// proxy serves one service's port.
type proxy struct {
	*engine.Engine
	key, name string
	idle      time.Duration
	failedAt  time.Time

	// The listener's deadline is the end of the idle time, and is unset while a connection is open.
	listener *net.TCPListener
	mu       sync.Mutex
	open     int
}

// Serve serves the socket that systemd has passed to this process, for the service
// with this key. It returns once the service has been idle and is down.
func Serve(ctx context.Context, rt *live.Runtime, key string) error {
	p, err := newProxy(rt, key)
	if err != nil {
		return err
	}
	p.count(0)
	for {
		client, err := p.listener.AcceptTCP()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			down, err := p.rest(ctx)
			if down || err != nil {
				return err
			}
			p.count(0)
		case err != nil:
			return err
		default:
			p.serve(ctx, client)
		}
	}
}

func newProxy(rt *live.Runtime, key string) (*proxy, error) {
	cfg, err := rt.Config()
	if err != nil {
		return nil, err
	}
	listeners, err := activation.Listeners()
	if err != nil {
		return nil, err
	}
	for _, s := range cfg.Project.Services {
		if translate.ServiceKey(s.Name) == key && s.OnDemand != nil && len(listeners) == 1 {
			return &proxy{Engine: engine.Unattended(rt), key: key, name: s.Name, idle: s.OnDemand.Idle, listener: listeners[0].(*net.TCPListener)}, nil
		}
	}
	return nil, fmt.Errorf("%s has no on_demand port", key)
}

// count changes the number of open connections. With none, the idle time starts afresh.
func (p *proxy) count(change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var deadline time.Time
	p.open += change
	if p.open == 0 && p.idle > 0 {
		deadline = time.Now().Add(p.idle)
	}
	_ = p.listener.SetDeadline(deadline) // the listener is never closed
}

// serve returns once the service is up or has failed. Later connections wait in the socket's queue.
func (p *proxy) serve(ctx context.Context, client *net.TCPConn) {
	p.count(1)
	port, up := p.port(ctx, true)
	if !up && (time.Since(p.failedAt) > wakeBackoff || p.Record(p.key).Phase() == record.PhaseIdle) {
		if err := p.wake(ctx); err != nil {
			log.Print(err)
		}
		port, up = p.port(ctx, false)
		if !up {
			p.failedAt = time.Now()
		}
	}
	go func() {
		defer p.count(-1)
		defer client.Close() //nolint:errcheck // there is nobody to tell
		if up {
			forward(client, port)
		}
	}()
}

// port returns the first port of the run in progress, if there is one that is,
// where that is asked for, past its start.
func (p *proxy) port(ctx context.Context, pastStart bool) (port int, ok bool) {
	r, err := p.Fire(ctx, p.key)
	if err != nil || r.State != record.Running || pastStart && !r.WasReady() {
		return 0, false
	}
	spec, err := p.Spec(p.key)
	if err != nil || len(spec.Service.Ports) == 0 {
		return 0, false
	}
	return spec.Service.Ports[0].Number, true
}

// startWait bounds the wait for a service that a connection has woken.
const startWait = 2 * time.Minute

func (p *proxy) request(verb plan.Verb) plan.Request {
	return plan.Request{Verb: verb, Selectors: []string{p.name}, Reason: record.Demanded}
}

// wake starts the service, and returns once it is ready or has failed.
func (p *proxy) wake(ctx context.Context) error {
	outcome, err := p.Apply(ctx, p.request(plan.Start), nil)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startWait)
	defer cancel()
	awaited, err := p.Await(ctx, engine.Goal{Services: plan.Names(outcome.Plan.Await), Condition: record.UntilReady, OfStart: true}, nil)
	if len(awaited.Unmet) > 0 {
		return fmt.Errorf("%s did not become ready", p.name)
	}
	return err
}

// rest stops the service unless something that runs depends on it, and reports whether it is down.
func (p *proxy) rest(ctx context.Context) (down bool, err error) {
	switch r := p.Record(p.key); {
	case r.RestartOperation != "":
		return false, nil
	case !r.OnDemandOpen || !r.Active() || p.Closing():
		return true, nil
	}
	needed := errors.New("another service needs it")
	_, err = p.Apply(ctx, p.request(plan.Stop), func(_ *engine.Snapshot, stop *plan.Plan) error {
		if len(stop.Targets) > 1 {
			return needed
		}
		return nil
	})
	if errors.Is(err, needed) {
		return false, nil
	}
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
