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
	// visited counts entries, and so numbers their places from the end.
	visited int
	oldest  map[string]placedEntry
	// after holds, by run, what a follower's sieve starts with.
	after map[string]*sequel
	// topped is set for a journal once its newest entry is known.
	topped [2]bool
}

// sequel is how far the end of a run is from its last match.
type sequel struct {
	// lines are the last few after that match, newest first.
	lines   []placedLine
	matched bool
}

type placedEntry struct {
	*entry
	place int
	since int64
}

func newTail(r *reader) *tail {
	return &tail{reader: r, oldest: map[string]placedEntry{}, after: map[string]*sequel{}}
}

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
	t.turnSieves()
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
			args := t.matches(journal, current)
			if resumed[p].time > 0 {
				return append(args, resumed[p].flag())
			} else if t.ceiling < forever {
				return append(args, fmt.Sprintf("--until=@%d", t.ceiling/1e6+1))
			}
			return args
		}
		admit := func(e *entry) (bool, error) {
			if from := resumed[e.part]; from.time > 0 && !from.after(e.at) || e.storedSince(began) || e.at.time > t.ceiling {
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
	t.report(e)
	since, ok := t.wants(e)
	if !ok || e.at.time <= since {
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
	header := *e
	header.message = ""
	t.oldest[e.runID] = placedEntry{entry: &header, place: t.visited, since: since}

	t.sift(e, shown, limit)
	if t.cut && !t.owesContext() {
		return true, errEnough
	}
	return true, nil
}

// sift collects what is wanted of an entry's lines between two numbers.
func (t *tail) sift(e *entry, from, to uint64) {
	s := t.sieveOf(e.runID)
	keep := func(line placedLine) error {
		// The copy lets go of the rest of a packed entry.
		line.Text = strings.Clone(line.Text)
		t.found = append(t.found, line)
		return nil
	}
	for line := range t.candidates(e, from, to, true) {
		placed := placedLine{line, t.visited}
		if line.Lost {
			if !t.cut {
				t.found = append(t.found, placed)
			}
			continue
		}
		matches := t.keeps(&line)
		t.noteSequel(e.runID, placed, matches)
		if matches && t.count == t.Tail {
			t.noteCut()
			s.owed = 0
		}
		if t.cut && s.owed == 0 {
			return
		}
		if matches {
			t.count++
		}
		_ = s.pass(placed, matches, t.Context, keep) // keep never fails
	}
	if e.first == 1 {
		s.owed = 0
	}
}

// owesContext reports whether lines are still due before the oldest match of some run.
func (t *tail) owesContext() bool {
	for _, s := range t.sieves {
		if s.owed > 0 {
			return true
		}
	}
	return false
}

func (t *tail) noteSequel(runID string, line placedLine, matches bool) {
	if t.Context == 0 {
		return
	}
	if t.after[runID] == nil {
		t.after[runID] = &sequel{}
	}
	after := t.after[runID]
	if after.matched || len(after.lines) == 2*t.Context {
		return
	}
	after.matched = matches
	if !matches {
		line.Context = true
		after.lines = append(after.lines, line)
	}
}

// turnSieves leaves the sieves as a read forwards would have.
func (t *tail) turnSieves() {
	for id, after := range t.after {
		s := t.sieveOf(id)
		unshown := len(after.lines)
		if after.matched {
			unshown -= t.Context
		}
		s.owed = max(-unshown, 0)
		s.held = after.lines[:min(max(unshown, 0), t.Context)]
		slices.Reverse(s.held)
	}
}

func (t *tail) noteGap(before placedEntry, next uint64) {
	if gap, ok := t.gapBefore(before.entry, next, before.since); ok && !t.cut {
		t.found = append(t.found, placedLine{gap, before.place})
	}
}

// lines ends the search and returns what it found, oldest first.
func (t *tail) lines() []Line {
	for id, first := range t.oldest {
		t.noteGap(first, t.bookmarked(id))
	}
	slices.SortFunc(t.found, func(a, b placedLine) int {
		return cmp.Or(cmp.Compare(b.place, a.place), cmp.Compare(a.Sequence, b.Sequence))
	})
	lines := make([]Line, len(t.found))
	for i, found := range t.found {
		lines[i] = found.Line
		t.sieveOf(runID(t.Checkout, found.Target, found.Run)).classify(&lines[i])
		t.truncated = t.truncated || found.Lost
	}
	return lines
}
