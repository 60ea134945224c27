package journalread

import (
	"context"
	"slices"

	"kranz/units/output/diagnose"
)

// chooseIndex has a query for warnings or errors read only the entries that have
// some, unless it needs their neighbours too or some were stored without levels.
func (r *reader) chooseIndex(ctx context.Context) (err error) {
	terms := r.atMost(maxTerms)
	if r.Level < diagnose.Info || len(terms) == 0 {
		return nil
	}
	if !r.Current {
		r.unlevelled, err = r.journal.hasUnlevelled(ctx, terms)
	}
	if r.Level >= diagnose.Warn && r.Context == 0 && !r.unlevelled {
		r.index = r.Level
		r.completeAfter = forever
	}
	return err
}

// hasUnlevelled reports whether one of the runs that the terms match was stored
// without levels. Those have priority 7 on every entry, which no note or end has otherwise.
func (j Journal) hasUnlevelled(ctx context.Context, terms []string) (found bool, err error) {
	// No release has had an overflow journal without levels.
	main := j.parts()[mainPart]
	args := main.anyOf(terms, fieldPriority+"=7", fieldSource+"="+Kranz)
	err = main.scan(ctx, append(args, "--lines=1"), func(*entry, bool) error {
		found = true
		return errEnough
	})
	return found, err
}

// matches returns the journalctl arguments for the entries that satisfy one of the terms and are in the index.
func (r *reader) matches(journal Journal, terms []string) []string {
	if r.index == 0 {
		return journal.anyOf(terms)
	}
	return journal.anyOf(terms, fieldIndex+"="+r.index.String())
}

// nextInIndex returns a run's first entry in the index after a time, or nil.
func (r *reader) nextInIndex(ctx context.Context, run Run, after int64) (found *entry, err error) {
	terms := []string{runTerm(r.Checkout, run.Target, run.Number)}
	err = r.journal.merge(ctx, merging{
		args: func(_ part, journal Journal) []string {
			return append(position{}.seek(after), r.matches(journal, terms)...)
		},
		admit: func(e *entry) (bool, error) { return e.at.time > after, nil },
		visit: func(e *entry) error {
			found = e
			return errEnough
		},
	})
	return found, err
}

// wants reports whether an entry is of a selected run, and after what time that is wanted.
func (r *reader) wants(e *entry) (since int64, ok bool) {
	if e.copied && r.index != diagnose.Error {
		return 0, false
	}
	return r.selects(e.target, e.run)
}

// readTailForwards is readTail for a search by level among lines that were stored
// without one: a line's level depends on those before it.
func (r *reader) readTailForwards(ctx context.Context, emit func(Line) error) error {
	counts := func(l Line) bool { return !l.Context && !l.Lost }
	var lines []Line
	count := 0
	err := r.readForwards(ctx, func(line Line) error {
		lines = append(lines, line)
		if counts(line) {
			count++
		}
		if count > r.Tail {
			count--
			r.noteCut()
			lines = lines[slices.IndexFunc(lines, counts)+1:]
			lines = lines[max(slices.IndexFunc(lines, counts)-r.Context, 0):]
		}
		return nil
	})
	for _, line := range lines {
		if err == nil {
			err = emit(line)
		}
	}
	return err
}
