package engine

import (
	"context"
	"errors"
	"log"
	"slices"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/output/relay"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// This file sees to the output that is still on its way when a runtime ends.

const (
	// LastOutputWait is how long each step of a runtime's end waits for output. A drain sends the rest.
	LastOutputWait = time.Second
	// drainInPlaceLimit bounds a drain for which there is no unit. With its last words it fits into the monitor's stop.
	drainInPlaceLimit = 5 * time.Second
)

// leaveOutput moves whatever the monitor has not finished to a drain, for
// startDrains. The home's lock must be held, and the monitor's relay closed.
func (e *Engine) leaveOutput(ctx context.Context) {
	if e.OtherBuild() || len(e.Streams()) == 0 {
		return
	}
	// If the drain is lost, as in a power cut, history must not call these runs complete.
	for dir, origin := range unfinished(e.Runtime) {
		totals, _ := stream.ReadTotals(dir)
		totals.Lost = true
		e.saveOutput(origin, totals)
	}
	if e.MoveStreams() != nil {
		e.drainInPlace(ctx)
	}
}

// unfinished returns, by directory, the streams whose run's end has not reached the journal.
func unfinished(rt *live.Runtime) map[string]journalread.Origin {
	origins := map[string]journalread.Origin{}
	for _, name := range rt.Streams() {
		dir := rt.Path("streams", name)
		origin, err := stream.ReadOrigin(dir)
		if err == nil && relay.Unfinished(dir) {
			origins[dir] = origin
		}
	}
	return origins
}

// saveOutput writes a run's totals straight to history, since its record has gone with the runtime.
func (e *Engine) saveOutput(origin journalread.Origin, totals stream.Totals) {
	runs, err := e.Checkout().Runs(origin.Target)
	interactive := slices.ContainsFunc(runs, func(run record.Run) bool {
		return run.Number == origin.Run && run.Output.State == record.OutputUnavailable
	})
	if err == nil && !interactive {
		err = e.Checkout().SaveOutput(origin.Target, origin.Run, live.OutputOf(totals))
	}
	e.WarnUnsaved(err)
}

// startDrains gives a unit to each drain that has none, and removes those that
// have nothing to send. The home's lock must be held.
func (s *Systemd) startDrains(ctx context.Context, home live.Home) {
	names := home.DrainNames()
	if len(names) == 0 {
		return
	}
	// If systemd does not answer, no start succeeds either, and the drains' locks keep two relays apart.
	units, listErr := s.List(ctx, home.Manager, translate.DrainPattern)
	for _, name := range names {
		if units.Busy(translate.DrainUnit(name)) {
			continue
		}
		drain, err := home.OpenDrain(name)
		if err != nil || drain.OtherBuild() || len(drain.Streams()) == 0 {
			if listErr == nil {
				_ = home.RemoveDrain(name) // the next sweep tries again
			}
			continue
		}
		e := New(drain, s, Caller{Warn: fault.Discard})
		if e.startDrain(ctx) == nil {
			continue
		}
		// At a logout, or with its directory full, systemd starts nothing.
		unlock, locked := e.TryLock()
		if locked {
			e.drainInPlace(ctx)
			_ = home.RemoveDrain(name) // likewise
		}
		unlock()
	}
}

func (e *Engine) startDrain(ctx context.Context) error {
	journald, err := e.privateJournald()
	if err != nil {
		return err
	}
	return e.createWithShared(ctx, translate.Drain(e.Site(), e.DrainName(), journald...), journald)
}

// drainInPlace sends what it can in a few seconds, and announces the loss of the rest.
func (e *Engine) drainInPlace(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainInPlaceLimit)
	defer cancel()
	_ = e.sendStreams(ctx) // the runtime ends regardless
}

func (e *Engine) sendStreams(ctx context.Context) error {
	options := RelayOptions(e.Runtime)
	options.OnEnd = e.saveOutput
	return relay.Drain(ctx, options, e.Path("streams"))
}

// Drain is what a drain's unit runs. It returns when all is sent, and no process
// that outlived the runtime can write more.
func (e *Engine) Drain(ctx context.Context) error {
	e.Warn = func(message string) { log.Print(message) }
	// At a logout systemd may not answer, and the backlog then needs the time that is left.
	ctx = e.UntilStopped(ctx, "active", time.Second)
	unlock, err := e.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	err = e.sendStreams(ctx)
	if len(e.Streams()) > 0 {
		return err // the next sweep starts it again
	}
	return errors.Join(err, e.Home().RemoveDrain(e.DrainName()))
}

// Draining names those of a checkout's targets, given by key, of which an ended runtime's output is still on its way.
func Draining(home live.Home, journalID string, keys []string) []string {
	var names []string
	for _, drain := range home.Drains() {
		if drain.JournalID != journalID {
			continue
		}
		for _, origin := range unfinished(drain) {
			if slices.Contains(keys, origin.Target) {
				names = append(names, origin.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
