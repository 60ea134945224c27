package relay

import (
	"sync/atomic"
	"time"

	"kranz/units/linux/proc"
)

// rate is how many entries a journal may get: a burst, and then one for each entryCost.
type rate struct {
	entryCost time.Duration
	burst     int
}

// In 30 s stock journald takes 10,000 entries of each priority from all of a user's
// units. The main journal gets at most half of that, and kranz's own 9,000. A copy
// of a packed entry's errors is free, since its priority is not that entry's.
var (
	mainRate     = rate{entryCost: 10 * time.Millisecond, burst: 2000}
	overflowRate = rate{entryCost: 5 * time.Millisecond, burst: 3000}
)

// Lines other than a flood's get an entry each while no more than looseLimit is spent.
// A few at a time may go further, so that a busy service does not get its neighbours
// packed. The rest is for packed entries, and floods leave the last to the others.
func (r rate) looseLimit() int    { return r.burst * 2 / 3 }
func (r rate) fewLinesLimit() int { return r.burst * 4 / 5 }
func (r rate) bulkLimit() int     { return r.burst - 100 }

const (
	fewLines = 32
	// bulkSize is the size of the batches that only floods make.
	bulkSize = 32 << 10

	// A stream that had to pack lets lines gather for as long as an entry costs,
	// and for up to maxPause as the budget runs out.
	maxPause = time.Second
)

// budget is a token bucket shared between processes. Its whole state is the
// time at which it will be full again, changed by compare-and-swap in a mapped
// file, so that no process can stop or die with a lock held.
type budget struct{ fullAt atomic.Int64 }

// demand is the size of a batch.
type demand struct{ lines, parts, bytes int }

func (d demand) isBulk() bool { return d.bytes >= bulkSize }

// grant is the budget's answer to a batch.
type grant struct {
	allowed, packed, parted bool
	// pause is how long to wait before asking again.
	pause time.Duration
}

// take pays for a batch. Refund is for one that could not be sent after all.
func (b *budget) take(r rate, d demand) (g grant, refund func()) {
	for {
		old := b.fullAt.Load()
		now := proc.Monotonic()
		fullAt, g := r.spend(time.Duration(old), now, d)
		if b.fullAt.CompareAndSwap(old, int64(fullAt)) {
			return g, func() { b.fullAt.Add(min(max(old, int64(now))-int64(fullAt), 0)) }
		}
	}
}

func (r rate) spend(fullAt, now time.Duration, d demand) (time.Duration, grant) {
	cost := func(entries int) time.Duration { return time.Duration(entries) * r.entryCost }
	// A time that no spending can lead to is from before a reboot.
	if fullAt < now || fullAt > now+cost(2*r.burst) {
		fullAt = now
	}
	spent := int((fullAt - now + r.entryCost - 1) / r.entryCost)
	if !d.isBulk() && spent+d.lines <= r.looseLimit() || d.lines <= fewLines && spent+d.lines <= r.fewLinesLimit() {
		return fullAt + cost(d.lines), grant{allowed: true}
	}
	limit := r.burst
	if d.isBulk() {
		limit = r.bulkLimit()
	}
	if spent >= limit {
		return fullAt, grant{pause: cost(spent - limit + 1)}
	}
	shortage := time.Duration(max(spent-r.fewLinesLimit(), 0))
	pause := r.entryCost + maxPause*shortage/time.Duration(r.burst-r.fewLinesLimit())

	mostParts, partLimit := fewLines, r.bulkLimit()
	if d.isBulk() {
		// Each entry slows a flood, which can afford them for one error in a batch.
		mostParts, partLimit = 3, r.looseLimit()
	}
	if d.parts <= mostParts && spent+d.parts <= partLimit {
		return fullAt + cost(d.parts), grant{allowed: true, packed: true, parted: true, pause: pause}
	}
	return fullAt + cost(1), grant{allowed: true, packed: true, pause: pause}
}
