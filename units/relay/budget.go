package relay

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Stock journald takes 10,000 entries in 30 s from all of a user's units. The
// budget allows at most burst + 30 s / entryCost, which is 9,000.
const (
	entryCost = 5 * time.Millisecond
	burst     = 3000

	// Lines get an entry each while no more than this is spent. A few lines at a
	// time may go further, so that a flood does not get its neighbours packed.
	// The rest is kept for packed entries.
	looseLimit    = 2000
	fewLinesLimit = 2400
	fewLines      = 32
	// Batches of bulkSize bytes, which floods make, leave the last entries to the others.
	bulkLimit = 2900
	bulkSize  = 32 << 10

	// A stream that had to pack lets lines gather for this long, and for up to
	// maxPause as the budget runs out.
	minPause = 50 * time.Millisecond
	maxPause = time.Second
)

// budget is a token bucket shared between processes. Its whole state is the
// time at which it will be full again, changed by compare-and-swap in a mapped
// file, so that no process can stop or die with a lock held.
type budget struct{ fullAt atomic.Int64 }

// grant is the budget's answer to a batch.
type grant struct {
	allowed, packed bool
	// pause is how long to wait before asking again.
	pause time.Duration
}

// take pays for a batch of so many lines and bytes.
func (b *budget) take(lines, bytes int) grant {
	for {
		old := b.fullAt.Load()
		// This clock is the same in every process, and is the one journald uses.
		var now unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
		fullAt, g := spend(time.Duration(old), time.Duration(now.Nano()), lines, bytes)
		if b.fullAt.CompareAndSwap(old, int64(fullAt)) {
			return g
		}
	}
}

func spend(fullAt, now time.Duration, lines, bytes int) (time.Duration, grant) {
	// A time that no spending can lead to is from before a reboot.
	if fullAt < now || fullAt > now+2*burst*entryCost {
		fullAt = now
	}
	spent := int((fullAt - now + entryCost - 1) / entryCost)
	if spent+lines <= looseLimit || lines <= fewLines && spent+lines <= fewLinesLimit {
		return fullAt + time.Duration(lines)*entryCost, grant{allowed: true}
	}
	if spent >= burst || spent >= bulkLimit && bytes >= bulkSize {
		return fullAt, grant{pause: minPause}
	}
	shortage := time.Duration(max(spent-fewLinesLimit, 0))
	pause := minPause + (maxPause-minPause)*shortage/(burst-fewLinesLimit)
	return fullAt + entryCost, grant{allowed: true, packed: true, pause: pause}
}
