package relay

import (
	"cmp"

	"golang.org/x/sys/unix"

	"kranz/journalread"
)

const (
	// The overflow journal is kept to this, or to a twentieth of its file system,
	// which is half of what journald would take.
	defaultOverflowLimit = 1 << 30
	// trimInterval is how many bytes a relay sends there between looks at its size.
	trimInterval = 16 << 20
)

// overflows reports whether the run's output, or a note of it, must go to the overflow journal.
func (r *run) overflows(note bool) bool {
	return r.relay.hasOverflow() && !r.relay.shared.allowances.admits(r.origin, note)
}

func (r *Relay) hasOverflow() bool { return r.options.Journal.OverflowSocket != "" }

func (r *Relay) overflowNotice() []byte {
	return []byte("[Kranz] This service has used up its share of the journal, so for now its output is kept apart: see `kranz logs`, or `journalctl -D " +
		r.options.Journal.OverflowDir + "`")
}

// take pays for a batch from the budget of a journal.
func (r *Relay) take(d demand, overflow bool) (g grant, refund func()) {
	if overflow {
		return r.shared.overflowBudget.take(overflowRate, d)
	}
	return r.shared.mainBudget.take(mainRate, d)
}

// dial connects to a journal.
func (r *Relay) dial(overflow bool) (*journalread.Sender, error) {
	if !overflow {
		return r.options.Journal.Dial()
	}
	journal := r.options.Journal.Overflow()
	sender, err := journal.Dial()
	if err != nil && r.options.StartOverflow != nil {
		if err = r.options.StartOverflow(r.ctx); err == nil {
			sender, err = journal.Dial()
		}
	}
	return sender, err
}

// countOverflow accounts for bytes that went to the overflow journal, and has it
// trimmed after the first and then now and again.
func (r *Relay) countOverflow(bytes int64) {
	total := r.overflowed.Add(bytes)
	if total > bytes && total/trimInterval == (total-bytes)/trimInterval {
		return
	}
	r.serving.Go(func() {
		limit := int64(defaultOverflowLimit)
		var fs unix.Statfs_t
		if unix.Statfs(r.options.Journal.OverflowDir, &fs) == nil {
			limit = min(limit, int64(fs.Blocks*uint64(fs.Bsize)/20))
		}
		// If this fails, journald's own cap still holds.
		_ = r.options.Journal.TrimOverflow(r.ctx, cmp.Or(r.options.OverflowLimit, limit))
	})
}
