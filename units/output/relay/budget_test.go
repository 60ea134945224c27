package relay

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"kranz/contrib/harness"
	"kranz/journalread"
)

func TestNoDemandExceedsOurShareOfJournaldsLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for r, share := range map[rate]int{mainRate: 5000, overflowRate: 9000} {
		for _, most := range []int{1, fewLines, 500, 50_000} {
			// The budget starts out with a value from before a reboot.
			fullAt, entries := 100*time.Hour, 0
			for now := time.Hour; now < time.Hour+30*time.Second; now += time.Millisecond {
				lines := 1 + random.IntN(most)
				d := demand{lines: lines, parts: 1 + random.IntN(min(lines, 50)), bytes: 80 * lines}
				var g grant
				fullAt, g = r.spend(fullAt, now, d)
				switch {
				case g.parted:
					entries += d.parts
				case g.packed:
					entries++
				case g.allowed:
					entries += lines
				}
			}
			if entries > share || entries < share*2/3 {
				t.Errorf("%+v: batches of up to %d lines made %d entries in 30 s", r, most, entries)
			}
		}
	}
}

func TestFloodsLeaveEntriesForQuietServices(t *testing.T) {
	fullAt, now, g := time.Duration(0), time.Hour, grant{allowed: true}
	for g.allowed {
		fullAt, g = mainRate.spend(fullAt, now, demand{lines: 1000, parts: 1, bytes: journalread.MaxLine})
	}
	if _, g := mainRate.spend(fullAt, now, demand{lines: 100, parts: 1, bytes: 8000}); !g.allowed {
		t.Error("a stack trace has to wait for a flood")
	}
}

func TestFiveRelaysFloodingAtOnceLoseNothing(t *testing.T) {
	m := harness.Manager(t)
	f := newFixture(t, journalread.Journal{Dir: m.JournalDir, Socket: m.JournalSocket})
	want := numbered(200_000)
	text := joined(want)
	var relays []*Relay
	for range 5 {
		relays = append(relays, f.start())
	}
	var writers []*writer
	var floods errgroup.Group
	for i, r := range relays {
		w := f.attach(r, fmt.Sprint("flood", i))
		writers = append(writers, w)
		floods.Go(func() error { _, err := w.stdout.WriteString(text); return err })
	}
	must(t, floods.Wait())
	entries := 0
	for i, w := range writers {
		w.finish(relays[i])
		w.expect(want...)
		entries += w.entries()
	}
	if entries > 5000 {
		t.Errorf("the floods took %d entries", entries)
	}
}
