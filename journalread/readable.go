package journalread

import (
	"context"
	"crypto/rand"
	"time"
)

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
	if err != nil {
		return false
	}
	found, err := j.newest(ctx, term)
	return found != nil && err == nil
}
