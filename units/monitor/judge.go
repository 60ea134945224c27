package monitor

import (
	"context"

	"kranz/journalread"
	"kranz/units/judge"
	"kranz/units/linux/proc"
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
func (m *monitor) outputWatcher(ctx context.Context, origin journalread.Origin) func(string, []byte, journalread.Levels) {
	if m.serviceSpec(ctx, origin.Target) == nil {
		return nil
	}
	return m.judge.Output(origin, m.probeCausedErrors(ctx, origin))
}

func (w *runWatch) Members() *proc.Members { return w.members }

func (w *runWatch) Sockets() (inodes []uint64) {
	for _, l := range w.ports.ownListeners(w.listing.recent(), w.record()) {
		inodes = append(inodes, l.Inode)
	}
	return inodes
}

func (w *runWatch) UpdatePorts(ctx context.Context) {
	if w.record().AwaitsPort() {
		w.ports.update(ctx, w.listing.fresh())
	}
}
