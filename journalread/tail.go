package journalread

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// narrowAfter is how many unwanted entries take about as long to read as starting
// journalctl again with closer matches.
const narrowAfter = 500

// tail collects a query's last lines from entries that come newest first.
type tail struct {
	*reader
	// found is in no order until lines sorts it.
	found []placedLine
	// count is the number of lines found that count towards Tail.
	count int
	// visited counts entries, and so numbers their places from the end.
	visited int
	// sawNewest is set for a journal once its newest entry is known.
	sawNewest [2]bool
}

type placedEntry struct {
	*entry
	place int
	since int64
}

// tailProgress is what a read backwards knows of a run besides.
type tailProgress struct {
	// oldest is the oldest entry read so far, without its text. It has none before the first.
	oldest placedEntry
	end    runEnd
	// exhausted is set once the run has been read back to its hidden lines.
	exhausted bool
}

func (r *reader) readTail(ctx context.Context, emit func(Line) error) error {
	t := &tail{reader: r}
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
	// A follower goes on from here. What the tail has left out is no gap for it to announce.
	r.start.at = r.at
	t.prepareContextForFollow()
	return nil
}

// search reads backwards until the tail is full. It first asks journalctl for whole targets. If
// that brings many unwanted entries, as from a flood that was cleared or a run that was deleted,
// it starts journalctl again at the same place, with matches for only the wanted targets and runs.
func (t *tail) search(ctx context.Context) error {
	var (
		began   = micros(time.Now())
		reached positions
		oldest  int64
		wasted  int
		limit   = narrowAfter
		stored  = t.journal.storedRuns(ctx, t.Checkout)
		noisy   = map[string]bool{}
	)
	narrow := func() (terms []string, err error) {
		known := map[string][]int{}
		for target := range noisy {
			runs, err := stored()
			if err != nil {
				return nil, err
			}
			known[target] = slices.DeleteFunc(slices.Clone(runs[target]), func(run int) bool { return t.progressOf(runID(t.Checkout, target, run)).exhausted })
		}
		return t.terms(oldest, known), nil
	}
	for terms := t.atMost(maxTerms); len(terms) > 0; {
		current, resumed := terms, reached
		args := func(p part, journal Journal) []string {
			args := t.matches(journal, current)
			switch {
			case resumed[p].time > 0:
				return append(args, resumed[p].flag())
			case t.Before != nil && t.Before.Place != Place{}:
				return append(args, t.Before.position().flag())
			case t.ceiling < forever:
				return append(args, fmt.Sprintf("--until=@%d", t.ceiling/1e6+1))
			}
			return args
		}
		admit := func(e *entry) (bool, error) {
			if from := resumed[e.part]; from.time > 0 && !from.after(e.at) || e.storedSince(began) || t.isTooNew(e) {
				return false, nil
			}
			return true, t.admitOlder(e)
		}
		terms = nil
		visit := func(e *entry) error {
			reached[e.part], oldest = e.at, e.at.time
			if wanted, err := t.takeOlder(e); wanted || err != nil {
				return err
			}
			if _, ok := t.selects(e.target, e.run); !ok && t.byTarget[e.target] != nil || t.progressOf(e.runID).exhausted {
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

// admitOlder notes that an entry is the next older in its journal. It returns
// errEnough when that journal has no more that can matter.
func (t *tail) admitOlder(e *entry) error {
	if !e.at.after(t.start.at[e.part]) {
		return errEnough
	}
	if !t.sawNewest[e.part] {
		t.at[e.part] = e.at
		t.sawNewest[e.part] = true
	}
	if e.at.time <= t.floor {
		return errEnough
	}
	return nil
}

// takeOlder takes in the next older entry and reports whether it is of a wanted
// run and time. It returns errEnough once the tail is full.
func (t *tail) takeOlder(e *entry) (wanted bool, err error) {
	t.visited++
	t.report(e)
	since, ok := t.wants(e)
	if !ok || e.at.time <= since {
		return false, nil
	}
	run := t.progressOf(e.runID)
	if e.mark == MarkEnd {
		run.ended = true
	} else if e.next() <= t.firstLine(e.runID) {
		run.exhausted = true
		return false, nil
	}

	// Of a line that was sent twice, the later copy counts.
	shown, limit := t.bookmarked(e.runID), e.next()
	switch newer := run.oldest; {
	case newer.entry == nil:
		run.next = max(shown, limit)
		run.time = e.at.time
	case e.first >= newer.first:
		return true, nil
	default:
		t.noteGap(newer, max(shown, limit))
		limit = min(limit, newer.first)
	}
	header := *e
	header.message = ""
	run.oldest = placedEntry{entry: &header, place: t.visited, since: since}

	t.collect(run, e, shown, limit)
	if t.cut && !t.isContextDue() {
		return true, errEnough
	}
	return true, nil
}

// collect collects what is wanted of an entry's lines between two numbers.
func (t *tail) collect(run *progress, e *entry, from, to uint64) {
	s := &run.context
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
		matches := !line.Context
		run.end.add(placed, t.Context)
		if matches && t.count == t.Tail {
			t.noteCut()
			s.due = 0
		}
		if t.cut && s.due == 0 {
			return
		}
		if matches {
			t.count++
		}
		_ = s.pass(placed, t.Context, keep) // keep never fails
	}
	if e.first == 1 {
		s.due = 0
	}
}

// isContextDue reports whether lines are still due before the oldest match of some run.
func (t *tail) isContextDue() bool {
	for _, run := range t.runs {
		if run.context.due > 0 {
			return true
		}
	}
	return false
}

func (t *tail) noteGap(before placedEntry, next uint64) {
	if gap, ok := t.gapBefore(before.entry, next, before.since); ok && !t.cut {
		t.found = append(t.found, placedLine{gap, before.place})
	}
}

// lines ends the search and returns what it found, oldest first.
func (t *tail) lines() []Line {
	for id, run := range t.runs {
		if run.oldest.entry != nil {
			t.noteGap(run.oldest, t.bookmarked(id))
		}
	}
	slices.SortFunc(t.found, func(a, b placedLine) int {
		return cmp.Or(cmp.Compare(b.place, a.place), cmp.Compare(a.Sequence, b.Sequence))
	})
	lines := make([]Line, len(t.found))
	for i, found := range t.found {
		lines[i] = found.Line
		t.truncated = t.truncated || found.Lost
	}
	return lines
}
