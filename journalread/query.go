package journalread

import (
	"maps"
	"slices"
	"time"
)

// Selection picks runs of one target.
type Selection struct {
	Target string
	// FirstRun and LastRun are inclusive. 0 leaves that end open.
	FirstRun, LastRun int
	SkipRuns          []int
	// Since hides the output up to and including that time.
	Since time.Time
}

// Query says which lines to read. Lines with Lost set pass Sources and Match and
// do not count towards Tail, since what is missing might have been wanted.
type Query struct {
	Checkout string
	// Targets must name all that is wanted: none selects nothing.
	Targets []Selection
	// Sources keeps only these sources. None keeps all.
	Sources []string
	// Since keeps only later lines.
	Since time.Time
	// Match, if set, keeps the lines whose raw text it accepts.
	Match func(text string) bool
	// Tail keeps the last lines that pass all other filters. 0 keeps all.
	Tail int
	// After is a Result.Cursor. It keeps only the lines stored since.
	After string
	// Before, with a Tail, keeps only the lines that precede this one. Its Time,
	// Target, Run and Sequence count.
	Before *Line
	// Runs, if set, returns the targets' runs as the caller knows them, so that the
	// loss of a whole run, or of its end, is announced too. It is called at most
	// once, and not at all when Tail cuts the answer short.
	Runs func() []Run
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
}

func newFilter(q Query) filter {
	f := filter{Query: q, byTarget: make(map[string][]Selection, len(q.Targets))}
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

// keeps applies the filters that look at single lines.
func (f filter) keeps(e *entry, text string) bool {
	if e.mark == MarkLost {
		return true
	}
	return (len(f.Sources) == 0 || slices.Contains(f.Sources, e.source)) && (f.Match == nil || f.Match(text))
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
	const forever = 1<<63 - 1
	if terms := f.terms(forever, nil); len(terms) <= limit {
		return terms
	}
	return []string{checkoutTerm(f.Checkout)}
}
