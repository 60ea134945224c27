package journalread

import (
	"iter"
	"maps"
	"slices"
	"time"

	"kranz/units/output/diagnose"
)

// Selection picks runs of one target.
type Selection struct {
	Target string
	// FirstRun and LastRun are inclusive. 0 leaves that end open.
	FirstRun, LastRun int
	SkipRuns          []int
	// FirstLine, if set, hides the lines of FirstRun that have a lower number.
	FirstLine uint64
	// Since hides the output up to and including that time.
	Since time.Time
}

// Query says which lines to read. Lines with Lost set pass Sources, Level and Match
// and do not count towards Tail, since what is missing might have been wanted.
type Query struct {
	Checkout string
	// Targets must name all that is wanted: none selects nothing.
	Targets []Selection
	// Sources keeps only these sources. None keeps all.
	Sources []string
	// Since keeps only later lines, and Until, if set, only those that are not later.
	Since, Until time.Time
	// Level, if set, keeps the lines that are at least so severe.
	Level diagnose.Level
	// Match, if set, keeps the lines whose raw text it accepts.
	Match func(text string) bool
	// MayMatch, if set, sees many lines at once, joined by newlines. It spares Match those that it refuses.
	MayMatch func(lines string) bool
	// Context adds so many lines of the same run before and after each that passes Level and Match.
	Context int
	// Tail keeps the last lines that pass all other filters, with their context. 0 keeps all.
	Tail int
	// OnCut, if set, is called if Tail leaves lines out.
	OnCut func()
	// Progress, if set, is told the time of each entry that is read.
	Progress func(at time.Time)
	// After is a Result.Cursor. It keeps only the lines stored since.
	After string
	// Before, with a Tail, keeps only the lines that precede this one, and Following, without, only
	// those that follow it. Its Target, Run, Sequence and Place count, and in another journal its Time.
	Before, Following *Line
	// Runs, if set, returns the targets' runs as the caller knows them, so that the
	// loss of a whole run, or of its end, is announced too. It is called at most
	// once, and not at all when Tail cuts the answer short.
	Runs func() []Run
	// Feed, if set, lets Follow deliver lines as soon as they are stored.
	Feed *Feed
}

// Result describes a finished Read.
type Result struct {
	// Truncated reports that Tail cut something off or that output is missing.
	Truncated bool
	// Cursor is for Query.After. It is valid even if no line was read.
	Cursor string
}

const (
	// maxTerms is where matching in journalctl, which tries every term for every
	// entry, gets dearer than reading the whole checkout and filtering here.
	maxTerms = 32
	// maxRunTerms is the most runs of one selection to match one by one.
	maxRunTerms = 128

	forever = 1<<63 - 1
)

func (s Selection) includes(run int) bool {
	return run >= s.FirstRun && (s.LastRun == 0 || run <= s.LastRun) && !slices.Contains(s.SkipRuns, run)
}

// filter is a query made ready for testing entries.
type filter struct {
	Query
	byTarget map[string][]Selection
	// floor is the time up to which no selection wants anything.
	floor int64
	// ceiling is the time of Until or of Before.
	ceiling int64
}

func newFilter(q Query) filter {
	f := filter{Query: q, byTarget: make(map[string][]Selection, len(q.Targets)), ceiling: forever}
	if !q.Until.IsZero() {
		f.ceiling = micros(q.Until)
	}
	if q.Before != nil {
		f.ceiling = min(f.ceiling, micros(q.Before.Time))
	}
	for i, s := range q.Targets {
		f.byTarget[s.Target] = append(f.byTarget[s.Target], s)
		if i == 0 || f.since(s) < f.floor {
			f.floor = f.since(s)
		}
	}
	return f
}

func (f filter) since(s Selection) int64 { return max(micros(f.Since), micros(s.Since)) }

// selects reports whether a run is wanted, and after what time.
func (f filter) selects(target string, run int) (since int64, ok bool) {
	for _, s := range f.byTarget[target] {
		if s.includes(run) && (!ok || f.since(s) < since) {
			since, ok = f.since(s), true
		}
	}
	return since, ok
}

// firstLine returns the number before which the lines of a run are hidden, or 0 if none is.
func (f filter) firstLine(runID string) uint64 {
	target, run, _ := parseRunID(runID)
	for _, s := range f.byTarget[target] {
		if s.FirstRun == run && s.FirstLine > 1 {
			return s.FirstLine
		}
	}
	return 0
}

// isTooNew reports whether an entry comes after Until or Before. The clock may have been
// set back, so that an entry with a later time than Before's precedes it.
func (f *filter) isTooNew(e *entry) bool {
	return !f.Until.IsZero() && e.at.time > micros(f.Until) || f.Before != nil && e.at.after(f.Before.position())
}

func (e *entry) isOfRun(l *Line) bool { return l != nil && l.Target == e.target && l.Run == e.run }

// candidates yields those of an entry's lines, numbered from one number up to
// another, that pass Level and Match. With a Context it yields the others too, marked as such.
func (f *filter) candidates(e *entry, from, to uint64, backwards bool) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		lost := e.mark == MarkLost
		if e.mark == MarkEnd || !lost && len(f.Sources) > 0 && !slices.Contains(f.Sources, e.source) {
			return
		}
		if e.isOfRun(f.Before) {
			to = min(to, f.Before.Sequence)
		}
		if e.isOfRun(f.Following) {
			from = max(from, f.Following.Sequence+1)
		} else if f.Following != nil && f.Following.position().after(e.at) {
			return
		}
		from, to = max(from, e.first), min(to, e.next())
		// If no line of the entry can pass, only its first and last few matter, as context for the entries beside it.
		onlyEnds := !lost && (e.lineLevels().highest() < f.Level || f.MayMatch != nil && !f.MayMatch(e.message))
		if onlyEnds && f.Context == 0 {
			return
		}
		context := uint64(f.Context)
		for r := range e.rows(backwards) {
			if r.sequence < from || r.sequence >= to || onlyEnds && r.sequence >= from+context && r.sequence+context < to {
				continue
			}
			matches := lost || r.level >= f.Level && (f.Match == nil || f.Match(r.text))
			if !matches && context == 0 {
				continue
			}
			line := e.line(r)
			line.Context = !matches
			if !yield(line) {
				return
			}
		}
	}
}

// terms returns journal matches that cover all wanted entries up to a time.
// For the targets in known, no other runs exist than those listed.
func (f filter) terms(until int64, known map[string][]int) []string {
	terms := map[string]bool{}
	for _, s := range f.Targets {
		if f.since(s) > until {
			continue
		}
		runs, listed := known[s.Target]
		if first := max(s.FirstRun, 0); !listed && s.LastRun > 0 && s.LastRun-first < maxTerms/2 {
			for i := range s.LastRun - first + 1 {
				runs = append(runs, first+i)
			}
			listed = true
		}
		runs = slices.DeleteFunc(slices.Clone(runs), func(run int) bool { return !s.includes(run) })
		if !listed || len(runs) > maxRunTerms {
			terms[targetTerm(f.Checkout, s.Target)] = true
			continue
		}
		for _, run := range runs {
			terms[runTerm(f.Checkout, s.Target, run)] = true
		}
	}
	return slices.Sorted(maps.Keys(terms))
}

// atMost returns at most limit matches that cover all wanted entries.
func (f filter) atMost(limit int) []string {
	if terms := f.terms(forever, nil); len(terms) <= limit {
		return terms
	}
	return []string{checkoutTerm(f.Checkout)}
}
