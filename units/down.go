package units

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
)

// DownOptions adjust a down.
type DownOptions struct {
	// Force clears a runtime that cannot be taken down in good order.
	Force bool
	// Progress, if set, is shown the services while they stop.
	Progress func([]Service)
}

// forceAfter is how long a forced down gives each gentler way.
const forceAfter = 15 * time.Second

// Down stops the services, dependents first, and returns once the runtime is
// gone. With no runtime it does nothing.
func (p *Project) Down(ctx context.Context, o DownOptions) error {
	gentle := ctx
	if o.Force {
		var cancel context.CancelFunc
		gentle, cancel = context.WithTimeout(ctx, forceAfter)
		defer cancel()
	}
	err := p.down(gentle, o.Progress)
	if errors.Is(err, live.ErrGone) {
		return nil
	}
	// A full disk or a damaged file must not keep services running.
	broken := errors.Is(err, live.ErrDamaged) || errors.Is(err, syscall.ENOSPC)
	if err == nil || ctx.Err() != nil || HasCode(err, "runtime_conflict") || !o.Force && !broken {
		return err
	}
	p.warnf("the runtime was cleared by force: %s", Explain(err).Message)
	return p.clear(ctx)
}

// End takes down the runtime that Inside was given, as one of its services'
// availability rules demands. It does not wait.
func (p *Project) End(ctx context.Context, exit Exit) error {
	_, err := p.beginOperation(ctx, p.host, &live.Operation{Down: true, Exit: &exit})
	return err
}

func (p *Project) down(ctx context.Context, progress func([]Service)) error {
	sc, err := p.lookLive(ctx)
	if sc == nil {
		return err
	}
	operation, err := p.beginOperation(ctx, sc.rt, &live.Operation{Down: true})
	if err == nil {
		err = p.awaitOperation(ctx, sc.rt, operation, namesOf(filter(sc.services, (*service).active)), progress)
	}
	if sc.rt.Gone() { // whoever's down it was
		p.warnDetached("the runtime has left running", filter(sc.services, func(s *service) bool { return s.rec.Up && !s.inForce.StopOnExit }))
		return nil
	}
	return err
}

// warnDetached says how to stop those detached services that have a stop command, which takes a runtime.
func (p *Project) warnDetached(what string, services []*service) {
	names := namesOf(filter(services, func(s *service) bool { return s.inForce.Lifecycle.Stop != nil && s.canStart() }))
	if words := config.QuoteWords(names); len(names) > 0 {
		p.warnf("%s %s; to stop that, run `kranz up -d %s` and then `kranz stop %s`", what, list(names), words, words)
	}
}

// takeDown is the work of a down's unit.
func (p *Project) takeDown(ctx context.Context, op *live.Operation) error {
	rt := p.host
	unlock, err := rt.Lock(ctx)
	if err != nil {
		return err
	}
	if op.Exit != nil && !rt.Closing() {
		// The runtime must end even if its exit code cannot be stored.
		_ = rt.Checkout().UpdateProfile(func(profile *state.Profile) { profile.Exit = op.Exit })
	}
	p.restoreProfile()
	err = rt.Close()
	unlock()
	if err != nil {
		return err
	}

	sc, err := p.lookLive(ctx)
	if sc != nil {
		err = p.stopEverything(ctx, sc)
	}
	if err != nil {
		return errors.Join(err, rt.Reopen())
	}
	conn, err := p.Systemd(ctx)
	if err != nil {
		return err
	}
	err = p.CloseRecords()
	if len(rt.Streams()) > 0 && sc != nil {
		// Once the slice is stopping, a monitor that is killed stays dead, and the FIFOs go with it.
		_, _ = conn.Start(ctx, translate.MonitorUnit(rt.Name)) // without it, the loss is announced
		records := readRecords(rt)
		(&scene{rt: rt, records: records}).awaitOutput(ctx, slices.Collect(maps.Keys(records))...)
	}
	if err := errors.Join(err, stopSlice(ctx, conn, rt.Name)); err != nil {
		return err
	}
	return p.Dissolve(ctx)
}

// restoreProfile rewrites a profile that was damaged. Once the runtime is gone,
// nothing else says which journal has its output.
func (p *Project) restoreProfile() {
	rt := p.host
	if profile, err := rt.Checkout().Profile(); err != nil || profile.Directory != "" {
		return
	}
	_ = rt.Checkout().UpdateProfile(func(profile *state.Profile) { // the runtime ends regardless
		profile.Directory, profile.Name, profile.RuntimeID = rt.Directory, rt.Name, rt.ID
		profile.StartedAt, profile.Files, profile.Journal = rt.StartedAt, rt.Files, rt.Journal
	})
}

func (p *Project) stopEverything(ctx context.Context, sc *scene) error {
	var wg sync.WaitGroup
	for _, r := range sc.records {
		if r.Target.Kind == state.ActionKind && r.Active() {
			// Stopping the slice ends an action that this does not.
			wg.Go(func() { _ = p.cancel(ctx, sc.rt, r) })
		}
	}
	defer wg.Wait()
	return errors.Join(
		p.disarm(ctx, sc.rt, sc.services),
		p.stopAll(ctx, sc, nil, filter(sc.services, func(s *service) bool {
			return s.active() && s.canStop() && (s.inForce.StopOnExit || !s.rec.Up)
		})),
	)
}

// CloseRecords ends the runs that are still open in the runtime that Inside was
// given, while its monitor is there to relay their last lines.
func (p *Project) CloseRecords() error {
	var errs []error
	for key, r := range readRecords(p.host) {
		if r.Active() {
			_, err := p.host.Update(key, func(r *live.Record) error {
				if r.Up {
					return p.host.Halt(r, "left running as the runtime ended")
				}
				if r.Active() {
					return p.host.Halt(r, "stopped")
				}
				return nil
			})
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// Dissolve removes the directory of the runtime that Inside was given, once its units have stopped.
func (p *Project) Dissolve(ctx context.Context) error {
	rt := p.host
	unlock, err := rt.Home().Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if rt.Gone() {
		return nil
	}
	salvage(ctx, rt)
	p.drainLeftovers(ctx, rt)
	return errors.Join(p.client.resetFailed(ctx, rt.Manager, rt.Name), rt.Home().Remove(rt.Name))
}

// drainLeftovers gives a reader to each FIFO that a surviving process still
// writes to, such as a daemon that a detached service left running.
func (p *Project) drainLeftovers(ctx context.Context, rt *live.Runtime) {
	for _, name := range rt.Streams() {
		for _, source := range []string{"stdout", "stderr"} {
			fifo := filepath.Join(rt.Path("streams", name), source)
			if !hasWriter(fifo) {
				continue
			}
			if conn, err := p.client.systemd(ctx, rt.Manager); err == nil {
				wait, cancel := context.WithTimeout(ctx, 2*time.Second)
				_ = finish(wait)(conn.Create(ctx, translate.Drain(live.NewID()[:8], fifo))) // the runtime ends regardless
				cancel()
			}
		}
	}
}

// hasWriter tells by reading: with no writer, an empty FIFO gives end of file.
func hasWriter(fifo string) bool {
	fd, err := syscall.Open(fifo, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(fd) //nolint:errcheck // nothing was written
	n, err := syscall.Read(fd, make([]byte, 1))
	return n > 0 || errors.Is(err, syscall.EAGAIN)
}

// stopSlice returns once a runtime's slice has stopped. Starting any unit in it
// cancels the stop, as `systemctl restart` may at the wrong moment.
func stopSlice(ctx context.Context, conn *dbusclient.Conn, runtime string) error {
	for {
		err := finish(ctx)(conn.Stop(ctx, translate.Slice(runtime)))
		if !errors.Is(err, jobResult(dbusclient.JobCanceled)) {
			return stopped(err)
		}
	}
}

// clearUnits stops a runtime's slice, and with it all that is left in it, and has systemd forget what failed.
func (c *Client) clearUnits(ctx context.Context, m dbusclient.Manager, name string) error {
	conn, err := c.systemd(ctx, m)
	if err != nil {
		return err
	}
	if err := stopSlice(ctx, conn, name); err != nil {
		return err
	}
	return c.resetFailed(ctx, m, name)
}

func (c *Client) resetFailed(ctx context.Context, m dbusclient.Manager, name string) error {
	conn, err := c.systemd(ctx, m)
	if err != nil {
		return err
	}
	states, err := c.list(ctx, m, translate.Patterns(name)...)
	for unit, u := range states {
		if u.ActiveState == "failed" {
			err = errors.Join(err, conn.ResetFailed(ctx, unit))
		}
	}
	return err
}

// clear removes a runtime without the help of its files or its binary.
func (p *Project) clear(ctx context.Context) error {
	m, err := dbusclient.Locate()
	if err != nil {
		return err
	}
	home := live.HomeOf(m)
	name := p.profile().Name
	if rt := rootedAt(home.Runtimes(), p.directory); rt != nil {
		name = rt.Name
	} else if _, err := live.Open(home.RuntimeDir(name)); name == "" || err == nil {
		return nil // the name has passed to another checkout
	}

	gentle, cancel := context.WithTimeout(ctx, forceAfter)
	defer cancel()
	conn, err := p.client.systemd(ctx, m)
	if err != nil {
		return err
	}
	if p.client.clearUnits(gentle, m, name) != nil {
		if err := errors.Join(conn.Kill(ctx, translate.Slice(name), syscall.SIGKILL), p.client.clearUnits(ctx, m, name)); err != nil {
			return Errorf("runtime_shutdown_timeout", "runtime %s would not stop: %v", name, err).
				WithHint("`systemctl --user status '%s'` shows what is left.", translate.Slice(name))
		}
	}
	unlock, err := home.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	_, err = p.sweep(ctx, m)
	return err
}

// Exit returns how a service ended the runtime with this id, or nil if none did.
func (p *Project) Exit(runtimeID string) *Exit {
	if profile := p.profile(); profile.RuntimeID == runtimeID {
		return profile.Exit
	}
	return nil
}
