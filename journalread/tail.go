package journalread

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// patience is how many unwanted entries take about as long to read as starting
// journalctl again with closer matches.
const patience = 500

// tail collects a query's last lines from entries that come newest first.
type tail struct {
	*reader
	// found is in no order until lines sorts it.
	found []placedLine
	// count is the number of lines found that count towards Tail.
	count int
	// cut is set once a line beyond Tail was seen.
	cut bool
	// visited counts entries, and so numbers their places from the end.
	visited int
	oldest  map[string]placedEntry
	// topped is set for a journal once its newest entry is known.
	topped [2]bool
}

type placedLine struct {
	Line
	place int
}

type placedEntry struct {
	*entry
	place int
	since int64
}

func newTail(r *reader) *tail { return &tail{reader: r, oldest: map[string]placedEntry{}} }

func (r *reader) readTail(ctx context.Context, emit func(Line) error) error {
	t := newTail(r)
	if err := t.search(ctx); err != nil {
		return err
	}
	if t.cut {
		r.Runs = nil
	}
	missing := r.newMissingRuns(ctx, emit)
	for _, line := range t.lines() {
		if err := missing.pass(line); err != nil {
			return err
		}
	}
	if err := missing.finish(); err != nil {
		return err
	}
	// A follower goes on from here, and owes nothing for what the tail left out.
	r.start.at = r.at
	return nil
}

// search reads backwards until the tail is full. It starts with matches that
// are cheap to find, and narrows them when they let in much that is unwanted.
func (t *tail) search(ctx context.Context) error {
	var (
		began   = micros(time.Now())
		reached positions
		oldest  int64
		wasted  int
		limit   = patience
		stored  map[string][]int
		known   = map[string][]int{}
		noisy   = map[string]bool{}
	)
	narrow := func() (terms []string, err error) {
		if stored == nil && len(noisy) > 0 {
			if stored, err = t.journal.runs(ctx, t.Checkout); err != nil {
				return nil, err
			}
		}
		for target := range noisy {
			known[target] = stored[target]
		}
		return t.terms(oldest, known), nil
	}
	for terms := t.atMost(maxTerms); len(terms) > 0; {
		current, resumed := terms, reached
		args := func(p part, journal Journal) []string {
			args := journal.anyOf(current)
			if resumed[p].time > 0 {
				return append(args, resumed[p].flag())
			} else if t.Before != nil {
				return append(args, fmt.Sprintf("--until=@%d", t.Before.Time.Unix()+1))
			}
			return args
		}
		admit := func(e *entry) (bool, error) {
			if from := resumed[e.part]; from.time > 0 && !from.after(e.at) || e.storedSince(began) {
				return false, nil
			}
			return true, t.reach(e)
		}
		terms = nil
		visit := func(e *entry) error {
			reached[e.part], oldest = e.at, e.at.time
			if wanted, err := t.retreat(e); wanted || err != nil {
				return err
			}
			if _, ok := t.selects(e.target, e.run); !ok && t.byTarget[e.target] != nil {
				noisy[e.target] = true
			}
			if wasted += 1 + len(e.message)>>11; wasted < limit {
				return nil
			}
			limit *= 2
			closer, err := narrow()
			if err != nil || slices.Equal(closer, current) {
				return err
			}
			terms = closer
			return errEnough
		}
		if err := t.journal.merge(ctx, merging{reverse: true, args: args, admit: admit, visit: visit}); err != nil {
			return err
		}
	}
	return nil
}

// reach notes that an entry is the next older in its journal. It returns
// errEnough when that journal has no more that can matter.
func (t *tail) reach(e *entry) error {
	if !e.at.after(t.start.at[e.part]) {
		return errEnough
	}
	if !t.topped[e.part] {
		t.at[e.part], t.topped[e.part] = e.at, true
	}
	if e.at.time <= t.floor {
		return errEnough
	}
	return nil
}

// retreat takes in the next older entry and reports whether it is of a wanted
// run and time. It returns errEnough once the tail is full.
func (t *tail) retreat(e *entry) (wanted bool, err error) {
	t.visited++
	since, ok := t.selects(e.target, e.run)
	if !ok || e.at.time <= since || t.Before != nil && e.at.time > micros(t.Before.Time) {
		return false, nil
	}
	if e.mark == MarkEnd {
		t.ended[e.runID] = true
	}

	// Of a line that was sent twice, the later copy counts.
	shown, limit := t.bookmarked(e.runID), e.next()
	if newer, ok := t.oldest[e.runID]; !ok {
		t.runs[e.runID] = progress{next: max(shown, limit), time: e.at.time}
	} else if e.first >= newer.first {
		return true, nil
	} else {
		t.noteGap(newer, max(shown, limit))
		limit = min(limit, newer.first)
	}
	if b := t.Before; b != nil && b.Target == e.target && b.Run == e.run {
		limit = min(limit, b.Sequence)
	}
	header := *e
	header.message = ""
	t.oldest[e.runID] = placedEntry{entry: &header, place: t.visited, since: since}

	rest := e.message
	for sequence := e.next() - 1; sequence >= max(e.first, shown); sequence-- {
		newline := strings.LastIndexByte(rest, '\n')
		text := rest[newline+1:]
		rest = rest[:max(newline, 0)]
		if sequence >= limit || !t.keeps(e, text) {
			continue
		}
		if e.mark != MarkLost {
			if t.count++; t.count > t.Tail {
				t.cut = true
				return true, errEnough
			}
		}
		// The copy lets go of the rest of a packed entry.
		t.found = append(t.found, placedLine{e.line(sequence, strings.Clone(text)), t.visited})
	}
	return true, nil
}

func (t *tail) noteGap(before placedEntry, next uint64) {
	if gap, ok := t.gapBefore(before.entry, next, before.since); ok {
		t.found = append(t.found, placedLine{gap, before.place})
	}
}

// lines ends the search and returns what it found, oldest first.
func (t *tail) lines() []Line {
	if !t.cut {
		for id, first := range t.oldest {
			t.noteGap(first, t.bookmarked(id))
		}
	}
	slices.SortFunc(t.found, func(a, b placedLine) int {
		return cmp.Or(cmp.Compare(b.place, a.place), cmp.Compare(a.Sequence, b.Sequence))
	})
	lines := make([]Line, len(t.found))
	for i, found := range t.found {
		lines[i] = found.Line
	}
	t.truncated = t.truncated || t.cut || len(lines) > t.count
	return lines
}
