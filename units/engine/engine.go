// Package engine drives systemd for one runtime: it observes, submits starts,
// carries out stops, waits and takes the runtime down. It works from the
// configuration that the runtime has stored and never reads a project's files,
// so clients and the runtime's own processes use it alike.
package engine

import (
	"cmp"
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"path"
	"sync"
	"syscall"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/fault"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// Engine is a handle on one runtime. It is safe for concurrent use.
type Engine struct {
	*live.Runtime
	systemd *Systemd
	caller  Caller
	// Configs may be shared between the handles on a runtime.
	Configs *ConfigCache
}

// ConfigCache holds the configuration that was decoded last. The zero value is ready.
type ConfigCache struct {
	mu     sync.Mutex
	stamp  string
	config *live.Config
}

// Caller is on whose behalf an Engine acts.
type Caller struct {
	// Author is zero in the runtime's own processes.
	record.Author
	Warn fault.Warn
}

// New returns a client's handle on a runtime.
func New(rt *live.Runtime, systemd *Systemd, caller Caller) *Engine {
	return &Engine{Runtime: rt, systemd: systemd, caller: caller, Configs: &ConfigCache{}}
}

// Unattended returns the handle of one of the runtime's own processes. Disconnect releases its connection.
func Unattended(rt *live.Runtime) *Engine {
	return New(rt, &Systemd{}, Caller{Warn: func(t fault.Text) { log.Print(t) }})
}

// Disconnect closes the connection to systemd. The Engine stays usable.
func (e *Engine) Disconnect() { e.systemd.Close() }

// Conn returns the connection to the runtime's manager.
func (e *Engine) Conn() *dbusclient.Conn { return e.systemd.Conn(e.Manager) }

func (e *Engine) list(ctx context.Context, patterns ...string) (Units, error) {
	return e.systemd.List(ctx, e.Manager, patterns...)
}

// Units lists the runtime's units. It fails with live.ErrGone unless systemd has the runtime's slice.
func (e *Engine) Units(ctx context.Context) (Units, error) {
	units, err := e.list(ctx, translate.Patterns(e.Name)...)
	if err == nil && (!units.Busy(translate.Slice(e.Name)) || e.Gone()) {
		return nil, live.ErrGone
	}
	return units, err
}

// Unit returns the state of one unit, which is empty if systemd does not have it.
func (e *Engine) Unit(ctx context.Context, name string) (dbusclient.UnitStatus, error) {
	units, err := e.list(ctx, translate.Literal(name))
	return units[name], err
}

// OwnUnit returns the name of the unit that this process runs in.
func OwnUnit() string { return path.Base(proc.Cgroup(os.Getpid())) }

// UntilStopped returns a context that ends when systemd stops the unit of this process. A signal from anyone else is no
// stop, and must not lose a pending start or a backlog. So at each one systemd is asked whether the unit is still in its usual state.
func (e *Engine) UntilStopped(ctx context.Context, usual string, patience time.Duration, stopSignals ...os.Signal) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, append(stopSignals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)...)
	go func() {
		defer cancel()
		for range signals {
			asking, stopAsking := context.WithTimeout(ctx, patience)
			unit, err := e.Unit(asking, OwnUnit())
			stopAsking()
			if err != nil || unit.ActiveState != usual {
				return
			}
		}
	}()
	return ctx
}

// CreateOrJoin creates and starts a unit or, if somebody else was first, joins the job of that one.
func (e *Engine) CreateOrJoin(ctx context.Context, unit translate.Unit) (*dbusclient.Job, error) {
	job, err := e.Conn().Create(ctx, unit)
	if errors.Is(err, dbusclient.ErrUnitExists) {
		return e.Conn().Start(ctx, unit.Name)
	}
	return job, err
}

// Config returns the runtime's configuration, which callers must not change.
func (e *Engine) Config() (*live.Config, error) {
	stamp := e.ConfigStamp()
	cache := e.Configs
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if stamp != cache.stamp {
		cfg, err := e.Runtime.Config()
		if err != nil {
			return nil, err
		}
		cache.config = cfg
		cache.stamp = stamp
	}
	return cache.config, nil
}

func (e *Engine) initiator(reason record.Reason, trigger string) record.Initiator {
	return record.Initiator{Surface: cmp.Or(e.caller.Surface, record.Unattended), ClientLabel: e.caller.Label, StartReason: reason, Trigger: trigger}
}

func (e *Engine) warnf(format string, args ...any) { e.caller.Warn.Printf(format, args...) }

// ForceHint is the hint for a runtime that is past mending.
const ForceHint = "`kranz down --force` clears the runtime."
