package monitor

import (
	"context"
	"time"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/units/judge"
	"kranz/units/linux/proc"
	"kranz/units/output/relay"
	"kranz/units/probe"
)

// This file is what package judge gets from the rest of the monitor.

func (m *monitor) runOf(key string) judge.Run {
	m.runsMu.Lock()
	defer m.runsMu.Unlock()
	if w := m.runs[key]; w != nil {
		return w
	}
	return nil
}

// outputWatcher returns nil for an action, whose errors are part of its result.
func (m *monitor) outputWatcher(origin journalread.Origin) relay.OutputWatcher {
	spec := m.serviceSpec(m.relay.Context(), origin.Target)
	if spec == nil {
		return nil
	}
	byProbes := probe.CausedErrorsOf(spec.Service)
	if byProbes == nil {
		return m.judge.Output(origin, nil)
	}
	booted := false
	booting := func() bool {
		booted = booted || !m.rt.Record(origin.Target).BootedAfter(time.Now())
		return !booted
	}
	return m.judge.Output(origin, func(text string) bool { return byProbes.Has(ansi.Plain(text), booting) })
}

func (w *runWatch) Members() *proc.Members { return w.members }

func (w *runWatch) Sockets() (inodes []uint64) {
	for _, l := range append(w.ports.ownListeners(w.listing.recent(), w.record()), w.container.listeners()...) {
		inodes = append(inodes, l.Inode)
	}
	return inodes
}

func (w *runWatch) UpdatePorts(ctx context.Context) {
	if w.record().AwaitsPort() {
		w.ports.update(ctx, w.listing.fresh())
	}
}
