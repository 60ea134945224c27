package monitor

import (
	"context"
	"time"

	"kranz/units/live"
)

// flushDelay lets a burst of starts finish before the disk is asked for anything.
const flushDelay = time.Second

// flushHistory writes run numbers and summaries through to the disk, so that no
// start has to. Left to the kernel, a power cut would undo the last half minute:
// those runs would vanish, and their numbers be given out again. It also repeats the writes that have failed.
func (m *monitor) flushHistory(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.unflushed.ready:
		}
		if live.Pause(ctx, flushDelay) != nil {
			return
		}
		for _, message := range m.unflushed.take() {
			err := m.rt.SaveUnsaved()
			if err == nil && message.Topic == live.TargetChanged {
				err = m.rt.Checkout().FlushRuns(message.Name)
			}
			m.failures.note("write the history to the disk", message, err)
		}
	}
}
