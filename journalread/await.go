package journalread

import (
	"context"
	"crypto/rand"
	"time"
)

// AwaitEnd waits until the end entry of a run is readable, and with it all that
// the run wrote. It reports false if ctx ends first.
func (j Journal) AwaitEnd(ctx context.Context, checkout, target string, run int) bool {
	// Asking again beats following: journald tells followers only every 250 ms.
	for delay := 2 * time.Millisecond; ; delay = min(2*delay, 250*time.Millisecond) {
		if j.has(ctx, runTerm(checkout, target, run), fieldMark+"="+string(MarkEnd)) {
			return true
		}
		if !sleep(ctx, delay) {
			return false
		}
	}
}

// Readable reports whether this user can read back what is sent to the journal.
// Volatile storage and MaxLevelStore both prevent it.
func (j Journal) Readable(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	sender, err := j.Dial()
	if err != nil {
		return false
	}
	defer func() { _ = sender.Close() }()
	term := "KRANZ_PROBE=" + rand.Text()
	err = sender.deliver(ctx, func() error { return sender.write([]byte("PRIORITY=7\n" + term + "\n")) })
	return err == nil && j.has(ctx, term)
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
