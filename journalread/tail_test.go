package journalread

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// read is Read over the first n entries.
func (s *store) read(t rapid.TB, q Query, n int) ([]Line, Result) {
	r, err := newReader(Journal{}, q)
	if err != nil {
		t.Fatal(err)
	}
	var lines []Line
	if q.Tail > 0 {
		tail := &tail{reader: r}
		for _, e := range slices.Backward(s.entries[:n]) {
			if tail.admitOlder(e) != nil {
				break
			}
			if _, err := tail.takeOlder(e); err != nil {
				break
			}
		}
		lines = tail.lines()
	} else {
		for _, e := range s.entries[:n] {
			_ = r.takeNewer(e, func(line Line) error { lines = append(lines, line); return nil })
		}
	}
	return lines, Result{Truncated: r.truncated, Cursor: r.cursor().encode(q.Checkout)}
}

// history is a journal to which a sender wrote with interruptions and losses.
type history struct {
	store
	// kept lists the lines that arrived, and gaps the last line of each loss.
	kept, gaps []string
}

func drawHistory(t *rapid.T) *history {
	var h history
	var numbered [2]uint64
	var previous [2]time.Time
	var lost [2]bool
	for range rapid.IntRange(0, 12).Draw(t, "batches") {
		run := rapid.IntRange(0, 1).Draw(t, "run")
		origin := Origin{Checkout: "c", Target: "api", Run: run + 1}
		var texts []string
		for i := range rapid.Uint64Range(1, 4).Draw(t, "lines") {
			texts = append(texts, fmt.Sprint(origin.Run, ":", numbered[run]+i+1))
		}
		send := func(lines []string) {
			h.add(t, origin, Batch{
				Source: Stdout, Sequence: numbered[run] + 1, Text: []byte(strings.Join(lines, "\n")),
				Packed: rapid.Bool().Draw(t, "packed"), Began: h.now(), Previous: previous[run],
			})
		}
		began := h.now()
		if rapid.IntRange(0, 5).Draw(t, "fate") == 5 {
			lost[run] = true
		} else {
			for range rapid.IntRange(0, 2).Draw(t, "interruptions") {
				send(texts[:rapid.IntRange(1, len(texts)).Draw(t, "sent")])
			}
			send(texts)
			h.kept = append(h.kept, texts...)
			if lost[run] {
				h.gaps, lost[run] = append(h.gaps, fmt.Sprint(origin.Run, ":", numbered[run])), false
			}
		}
		numbered[run], previous[run] = numbered[run]+uint64(len(texts)), began
	}
	return &h
}

func separate(lines []Line) (texts, gaps []string) {
	for _, line := range lines {
		if line.Lost {
			gaps = append(gaps, fmt.Sprint(line.Run, ":", line.Sequence))
		} else {
			texts = append(texts, line.Text)
		}
	}
	return texts, gaps
}

func TestEveryWayOfReadingDropsRepeatsAndAnnouncesGaps(t *testing.T) {
	check(t, func(t *rapid.T) {
		h := drawHistory(t)
		q := Query{Checkout: "c", Targets: []Selection{{Target: "api"}}, Tail: rapid.SampledFrom([]int{0, 1000}).Draw(t, "tail")}
		pause := rapid.IntRange(0, len(h.entries)).Draw(t, "pause")
		if !slices.ContainsFunc(h.entries[:pause], func(e *entry) bool { return e.run != h.entries[0].run }) {
			// A cursor knows nothing of earlier losses in a run that it has not met.
			pause = 0
		}
		first, result := h.read(t, q, pause)
		q.After = result.Cursor
		second, _ := h.read(t, q, len(h.entries))
		if texts, gaps := separate(append(first, second...)); !slices.Equal(texts, h.kept) || !slices.Equal(gaps, h.gaps) {
			t.Fatalf("got %v with gaps %v, want %v with %v", texts, gaps, h.kept, h.gaps)
		}
	})
}

func TestTailIsTheEndOfWhatMatches(t *testing.T) {
	check(t, func(t *rapid.T) {
		h := drawHistory(t)
		digit := fmt.Sprint(rapid.IntRange(1, 3).Draw(t, "digit"))
		match := func(text string) bool { return strings.Contains(text, digit) }
		q := Query{Checkout: "c", Targets: []Selection{{Target: "api"}}, Match: match, Tail: rapid.IntRange(1, 20).Draw(t, "tail")}
		lines, result := h.read(t, q, len(h.entries))
		want := slices.DeleteFunc(h.kept, func(text string) bool { return !match(text) })
		if texts, _ := separate(lines); !slices.Equal(texts, want[max(len(want)-q.Tail, 0):]) {
			t.Fatalf("got %v, want the last %d of %v", texts, q.Tail, want)
		}
		if result.Truncated != (len(want) > q.Tail || len(h.gaps) > 0) {
			t.Fatalf("Truncated is %v for %d of %v with gaps %v", result.Truncated, q.Tail, want, h.gaps)
		}
	})
}
