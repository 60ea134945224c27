package journalread

import (
	"context"
	"maps"
	"slices"
)

// Retention says how much of a run's output the journals still hold.
type Retention int

// The degrees of Retention.
const (
	Whole Retention = iota
	Partial
	Gone
)

// landmarks is what was found of the few entries that tell whether a run is whole.
// A journal drops its oldest files first, so a run that has its first entry, the
// first after each move between the journals, and its end, has all the others.
type landmarks struct {
	first, end bool
	moves      int
	moved      map[int]bool
}

// Retained says, for each of a checkout's runs, how much of its output is left.
// It reads a few entries of each, however long it is, and so does not see entries
// that journald never stored, as on a full disk. Read announces those too.
func (j Journal) Retained(ctx context.Context, checkout string, runs []Run) ([]Retention, error) {
	found, err := j.findLandmarks(ctx, checkout, runs)
	if err != nil {
		return nil, err
	}
	trimmed := j.trimmedRuns()
	storedRuns := j.storedRuns(ctx, checkout)
	retained := make([]Retention, len(runs))
	for i, run := range runs {
		id := runID(checkout, run.Target, run.Number)
		l := found[id]
		if run.Lines == 0 || l.first && (l.end || run.Ended.IsZero()) && len(l.moved) == l.moves && !trimmed[id] {
			continue
		}
		stored, err := storedRuns()
		if err != nil {
			return nil, err
		}
		retained[i] = Gone
		if _, some := slices.BinarySearch(stored[run.Target], run.Number); some {
			retained[i] = Partial
		}
	}
	return retained, nil
}

// findLandmarks returns the landmarks, by run id, of those runs that have lines.
// It reads backwards until it has met the first entry of each.
func (j Journal) findLandmarks(ctx context.Context, checkout string, runs []Run) (map[string]*landmarks, error) {
	found := map[string]*landmarks{}
	// open holds a match for each run whose first entry is still to come.
	open := map[string]string{}
	for _, run := range runs {
		if run.Lines > 0 {
			id := runID(checkout, run.Target, run.Number)
			found[id] = &landmarks{moved: map[int]bool{}}
			open[id] = runTerm(checkout, run.Target, run.Number)
		}
	}
	// For many runs it reads the checkout's landmarks, until few are left behind many others.
	for again := len(open) > 0; again; {
		terms := slices.Collect(maps.Values(open))
		if len(terms) > maxTerms {
			terms = []string{checkoutTerm(checkout)}
		}
		wasted := 0
		again = false
		err := j.scanLandmarks(ctx, terms, func(e *entry) error {
			if l := found[e.runID]; l != nil {
				l.add(e)
			} else {
				wasted++
			}
			if e.first == 1 {
				delete(open, e.runID)
			}
			again = wasted > narrowAfter && len(open) > 0 && len(open) <= maxTerms
			if again || len(open) == 0 {
				return errEnough
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (l *landmarks) add(e *entry) {
	l.first = l.first || e.first == 1
	l.end = l.end || e.mark == MarkEnd
	l.moves = max(l.moves, e.moves)
	if e.moved {
		l.moved[e.moves] = true
	}
}

// scanLandmarks visits, newest first, the landmarks that match one of the terms.
func (j Journal) scanLandmarks(ctx context.Context, terms []string, visit func(e *entry) error) error {
	return j.merge(ctx, merging{
		reverse: true,
		args: func(_ part, journal Journal) []string {
			among := func(kinds ...string) []string { return journal.allOf(slices.Concat(terms, kinds)...) }
			or := []string{"+"}
			return slices.Concat(among(fieldSequence+"=1"), or, among(fieldMoved+"=1"), or,
				among(fieldMark+"="+string(MarkEnd), fieldMark+"="+string(MarkOverflow)))
		},
		visit: visit,
	})
}
