package dbusclient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	systemdName      = "org.freedesktop.systemd1"
	managerPath      = "/org/freedesktop/systemd1"
	managerInterface = systemdName + ".Manager"

	// reexecTimeout is how long a manager may be away before it counts as gone.
	reexecTimeout = 5 * time.Second
	retryPause    = 5 * time.Millisecond
	// idleAfter bounds the life of an unused link to the private socket.
	// systemd sends every signal about every unit down each such link, which
	// slows it and keeps the client from sleeping.
	idleAfter = 50 * time.Millisecond
)

// Conn is a connection to a manager. It is safe for concurrent use, and dials
// again when the connection drops, as it does at daemon-reexec. A call that
// was left unanswered is then sent again.
type Conn struct {
	manager       Manager
	gone          func() error // tells a manager that has ended from one that is away
	redialTimeout time.Duration
	dialling      chan struct{} // a mutex that a context can interrupt
	offBus        atomic.Bool   // systemd was found missing from the session bus

	mu     sync.Mutex
	link   *link
	calls  int
	idle   *time.Timer
	closed bool
}

// Conn returns a connection to the manager that is made by its first call, which fails as Dial would.
func (m Manager) Conn() *Conn { return newConn(m, m.gone) }

// Dial connects to the manager. The error is ErrNotRunning if an embedded
// manager has ended, and an *UnavailableError if the user's own has.
func (m Manager) Dial(ctx context.Context) (*Conn, error) {
	c := m.Conn()
	if err := c.do(ctx, func(*link) error { return nil }); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func newConn(m Manager, gone func() error) *Conn {
	c := &Conn{manager: m, gone: gone, redialTimeout: reexecTimeout, dialling: make(chan struct{}, 1)}
	c.idle = time.AfterFunc(idleAfter, c.dropIfIdle)
	return c
}

func (m Manager) gone() error {
	if m.Embedded {
		if _, ok := m.dir().running(); !ok {
			return ErrNotRunning
		}
	} else if !exists(m.RuntimeDir) || m.died() {
		return managerDown(os.Geteuid())
	}
	return nil
}

// Close ends the connection, and with it any call or Job.Wait in progress.
func (c *Conn) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.idle.Stop()
	if c.link != nil {
		c.link.close()
	}
}

// do runs use on a live link, and again on a new one if that drops under it.
func (c *Conn) do(ctx context.Context, use func(*link) error) error {
	c.countCall(1)
	defer c.countCall(-1)
	var deadline time.Time
	for {
		l, err := c.connect(ctx)
		if err == nil {
			if err = use(l); err == nil || !c.dropped(l, err) {
				return err
			}
		}
		var unavailable *UnavailableError
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, errClosed), errors.As(err, &unavailable):
			return err
		case deadline.IsZero():
			deadline = time.Now().Add(c.redialTimeout)
		case time.Now().After(deadline) && errors.Is(err, syscall.ECONNREFUSED) && !c.manager.Embedded:
			return managerDown(os.Geteuid())
		case time.Now().After(deadline):
			return &UnavailableError{
				Reason: "the manager does not answer: " + err.Error(),
				Fix:    fmt.Sprintf("See what `XDG_RUNTIME_DIR=%s systemctl --user status` says.", c.manager.RuntimeDir),
			}
		}
		if err := c.gone(); err != nil {
			return err
		}
		time.Sleep(retryPause)
	}
}

// dropped reports whether err came from losing the manager and not from it.
func (c *Conn) dropped(l *link, err error) bool {
	switch errorName(err) {
	case "":
		if errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, net.ErrClosed) {
			l.close()
		}
		return !l.bus.Connected()
	case "org.freedesktop.DBus.Error.NoReply",
		"org.freedesktop.DBus.Error.ServiceUnknown",
		"org.freedesktop.DBus.Error.NameHasNoOwner",
		"org.freedesktop.DBus.Error.Spawn.ChildExited":
		c.offBus.Store(true)
		l.close()
		return true
	}
	return false
}

var errClosed = errors.New("the connection to systemd is closed")

func (c *Conn) connect(ctx context.Context) (*link, error) {
	select {
	case c.dialling <- struct{}{}:
		defer func() { <-c.dialling }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	c.mu.Lock()
	l, closed := c.link, c.closed
	c.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	if l != nil && l.bus.Connected() {
		return l, nil
	}
	l, err := c.manager.dialLink(ctx, !c.manager.Embedded && !c.offBus.Load())
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		l.close()
		return nil, errClosed
	}
	c.link = l
	return l, nil
}

func (c *Conn) countCall(delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.calls += delta; c.calls == 0 && !c.closed {
		c.idle.Reset(idleAfter)
	}
}

func (c *Conn) dropIfIdle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.calls > 0, c.link == nil, !c.link.direct, !c.link.bus.Connected():
	case c.link.jobs.pending() > 0:
		c.idle.Reset(jobPoll)
	default:
		c.link.close()
	}
}

// call invokes a method of the manager and stores its results.
func (c *Conn) call(ctx context.Context, method string, args []any, results ...any) error {
	return c.do(ctx, func(l *link) error {
		return l.call(ctx, managerPath, managerInterface+"."+method, args, results...)
	})
}

// call ignores the reply's values if it is given nowhere to store them.
func (l *link) call(ctx context.Context, path dbus.ObjectPath, method string, args []any, results ...any) error {
	reply := l.bus.Object(systemdName, path).CallWithContext(ctx, method, 0, args...)
	if len(results) == 0 {
		return reply.Err
	}
	return reply.Store(results...)
}

func (c *Conn) get(ctx context.Context, path dbus.ObjectPath, iface, name string, into any) error {
	return c.do(ctx, func(l *link) error {
		return l.call(ctx, path, "org.freedesktop.DBus.Properties.Get", []any{systemdName + "." + iface, name}, into)
	})
}
