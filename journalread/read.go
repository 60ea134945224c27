package journalread

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"kranz/units/output/diagnose"
)

// Read passes the lines that q selects to emit, oldest first, and stops at
// emit's first error. Without a Tail it streams them. Repeats are dropped, and
// missing lines are announced by one with Lost set.
func (j Journal) Read(ctx context.Context, q Query, emit func(Line) error) (Result, error) {
	r, err := newReader(j, q)
	if err != nil {
		return Result{}, err
	}
	if err := r.read(ctx, emit); err != nil {
		return Result{}, err
	}
	return Result{Truncated: r.truncated, Cursor: r.cursor().encode(q.Checkout)}, nil
}

// reader holds the progress of one query through the journal.
type reader struct {
	journal Journal
	filter
	// start is Query.After: an earlier read has shown the lines up to there.
	start cursor
	// at is the newest entry seen in each journal.
	at   positions
	runs map[string]*progress
	// announced is the time up to which the loss of runs has been announced.
	announced int64
	// truncated is for Result, and cut is set once a line beyond Tail was seen.
	truncated, cut bool

	// index, if set, is the level whose index is read instead of all entries.
	index diagnose.Level
	// indexUntil is the time up to which only the index was read. A follower reads every entry from then on.
	indexUntil int64
}

// progress is how far a run has been read.
type progress struct {
	// next is the number after its newest line, and 0 if none was met. time is that line's.
	next uint64
	time int64
	// ended is set once its end entry was seen.
	ended   bool
	context contextFilter
	tailProgress
}

func (r *reader) progressOf(runID string) *progress {
	if r.runs[runID] == nil {
		r.runs[runID] = &progress{}
	}
	return r.runs[runID]
}

func newReader(j Journal, q Query) (*reader, error) {
	start, err := decodeCursor(q.After, q.Checkout)
	if err != nil {
		return nil, err
	}
	if q.Following != nil {
		at := q.Following.position().back(1, time.Microsecond)
		start.at = positions{at, at}
	}
	return &reader{journal: j, filter: newFilter(q), start: start, at: start.at, runs: map[string]*progress{}}, nil
}

func (r *reader) read(ctx context.Context, emit func(Line) error) error {
	// Context needs the lines around an error too, and those are in no index.
	if r.Level >= diagnose.Warn && r.Context == 0 {
		r.index = r.Level
		r.indexUntil = forever
	}
	if r.Tail == 0 {
		return r.readForwards(ctx, emit)
	}
	return r.readTail(ctx, emit)
}

func (r *reader) noteCut() {
	if !r.cut && r.OnCut != nil {
		r.OnCut()
	}
	r.cut = true
	r.truncated = true
}

func (r *reader) report(e *entry) {
	if r.Progress != nil {
		r.Progress(time.UnixMicro(e.at.time))
	}
}

// These bound how far before an entry is the copy of its errors, which a search for errors reads.
const (
	copyLeadEntries = 1000
	copyLeadTime    = 5 * time.Second
)

func (r *reader) readForwards(ctx context.Context, emit func(Line) error) error {
	if r.Following != nil && r.index == diagnose.Error {
		at := r.Following.position().back(copyLeadEntries, copyLeadTime)
		r.at = positions{at, at}
	}
	missing := r.newMissingRuns(ctx, emit)
	if err := r.readOn(ctx, r.floor, missing.pass); err != nil {
		return err
	}
	return missing.finish()
}

// readOn reads from the newest entry seen to the present. Nothing wanted and
// unseen is as old as floor.
func (r *reader) readOn(ctx context.Context, floor int64, emit func(Line) error) error {
	terms := r.atMost(maxTerms)
	if len(terms) == 0 {
		return nil
	}
	began := micros(time.Now())
	return r.journal.merge(ctx, merging{
		args: func(p part, journal Journal) []string {
			return append(r.at[p].seek(floor), r.matches(journal, terms)...)
		},
		admit: func(e *entry) (bool, error) {
			if e.storedSince(began) || r.isTooNew(e) {
				return false, errEnough
			}
			return true, nil
		},
		visit: func(e *entry) error { return r.takeNewer(e, emit) },
	})
}

// storedSince reports whether an entry came after a read began. Reads leave those
// out: a flood has no end, journalctl can pass over an entry that arrives while it
// tries another term, and one journal may be read later than the other. Entries
// from the future only show that the clock was set back.
func (e *entry) storedSince(began int64) bool {
	return e.at.time > began && e.at.time <= micros(time.Now())
}

// takeNewer takes the next entry of a read forwards: it drops repeats, announces a gap, and emits the lines that are wanted.
func (r *reader) takeNewer(e *entry, emit func(Line) error) error {
	if !e.at.after(r.at[e.part]) {
		return nil
	}
	r.at[e.part] = e.at
	r.report(e)
	since, ok := r.wants(e)
	if !ok {
		return nil
	}
	next := r.expected(e.runID)
	run := r.progressOf(e.runID)
	run.next = max(next, e.next())
	run.time = e.at.time
	if e.at.time <= since {
		return nil
	}
	if gap, ok := r.gapBefore(e, next, since); ok {
		r.truncated = true
		if err := emit(gap); err != nil {
			return err
		}
	}
	if e.mark == MarkEnd {
		run.ended = true
		return nil
	}
	unplaced := func(l placedLine) error { return emit(l.Line) }
	for line := range r.candidates(e, next, e.next(), false) {
		var err error
		if line.Lost {
			r.truncated = true
			err = emit(line)
		} else {
			err = run.context.pass(placedLine{Line: line}, r.Context, unplaced)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expected returns the number that a run should continue with, or 0 if unknown.
func (r *reader) expected(runID string) uint64 {
	if run := r.progressOf(runID); run.next > 0 {
		return run.next
	}
	return r.bookmarked(runID)
}

// bookmarked returns the number at which this read takes a run up, or 0 if at its start.
func (r *reader) bookmarked(runID string) uint64 {
	for _, mark := range r.start.bookmarks {
		if mark.run == checksum(runID) {
			return max(mark.next, r.firstLine(runID))
		}
	}
	return r.firstLine(runID)
}

const missingHere = " missing here: the journal dropped or no longer holds that output"

// gapBefore announces the lines between next, as expected returns it, and e,
// unless they are older than the query reaches.
func (r *reader) gapBefore(e *entry, next uint64, since int64) (Line, bool) {
	what := r.missingBefore(e, next, since)
	if what == "" {
		return Line{}, false
	}
	gap := e.line(row{sequence: e.first - 1, text: what + missingHere, level: diagnose.Warn})
	gap.Source = Kranz
	gap.Split = false
	gap.Lost = true
	return gap, true
}

// missingBefore returns the subject of gapBefore's sentence, or "" if nothing is missing.
func (r *reader) missingBefore(e *entry, next uint64, since int64) string {
	if next == r.firstLine(e.runID) { // nothing of the run has been read
		since = max(since, r.start.at.time())
	}
	if e.first <= max(next, 1) || since > 0 && e.previous <= since {
		return ""
	}
	// An index skips most lines, but never the first of a run.
	if r.indexUntil > 0 && e.previous <= r.indexUntil && (next > 0 || since > 0) {
		if _, lost := r.skipped(parseLastIndexed(e.lastIndexed), next, since); lost {
			return "Some lines are"
		}
		return ""
	}
	switch count := e.first - max(next, 1); {
	case next == 0 && (since > 0 || r.index != 0):
		return "Earlier lines are"
	case count == 1:
		return "1 line is"
	default:
		return fmt.Sprintf("%d lines are", count)
	}
}

func (r *reader) cursor() cursor {
	ids := slices.SortedFunc(maps.Keys(r.runs), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.runs[b].time, r.runs[a].time), cmp.Compare(a, b))
	})
	var marks []bookmark
	for _, id := range ids {
		if next := r.runs[id].next; next > 0 {
			marks = append(marks, bookmark{run: checksum(id), next: next})
		}
	}
	for _, old := range r.start.bookmarks {
		if !slices.ContainsFunc(marks, func(m bookmark) bool { return m.run == old.run }) {
			marks = append(marks, old)
		}
	}
	// The next read may have no Since, and must not begin with what this one left out.
	at, floor := r.at, max(r.floor, r.announced)
	for p := range r.journal.parts() {
		if at[p].time < floor {
			at[p] = position{time: floor}
		}
	}
	return cursor{at: at, bookmarks: marks[:min(len(marks), maxBookmarks)]}
}
