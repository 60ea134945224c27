package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	// MaxProblems is how many distinct errors a Folder keeps.
	MaxProblems = 50
	// Of a long error it keeps both ends, since Python ends with what matters and
	// most others begin with it.
	headLines = 40
	tailLines = 40
	// maxLineBytes and maxSummaryBytes are where text is cut, with an ellipsis.
	maxLineBytes    = 1000
	maxSummaryBytes = 300
	// A trace that comes this long after the line before it is no part of that line's error.
	longPause = 3 * time.Second
)

// Line is a line of level Error.
type Line struct {
	Time time.Time
	// Text is as it was printed, colours and all.
	Text string
	// Begins is what the Classifier said.
	Begins bool
	// Source names stdout or stderr, so that their errors may interleave.
	Source string
}

// Problem is an error with all its repeats. Its text is plain, and safe to print
// on a terminal.
type Problem struct {
	// Summary and Lines are from the latest repeat.
	Summary string    `json:"summary"`
	Count   int       `json:"count"`
	FirstAt time.Time `json:"first_at"`
	LastAt  time.Time `json:"last_at"`
	Lines   []string  `json:"lines"`
	// OmittedLines counts the lines left out of the middle of Lines. A line in
	// their place says so.
	OmittedLines int `json:"omitted_lines,omitempty"`
	// Verdict is what it means for its service, and Request the one that caused it, where a caller knows.
	Verdict string `json:"verdict,omitempty"`
	Request string `json:"request,omitempty"`
	// Target and Run are for a caller that lists the problems of several runs together.
	Target string `json:"target,omitempty"`
	Run    int    `json:"run,omitempty"`
	// Key is the same for all repeats, whatever their times and ids.
	Key string `json:"-"`
	// Order is greater for a problem whose latest repeat was printed later, even if their times are equal.
	Order int `json:"-"`
	// Access is set if the error is an access line, which says that a request failed and seldom why.
	Access *Access `json:"-"`
	// Files are the user's own files that the error names, and Location the "file:line" among
	// them that is nearest to the fault, or just a file if no line is given. [Problem.Located] sets both.
	Files    []string `json:"-"`
	Location string   `json:"location,omitempty"`
}

// Headline is the summary with the user's own file and line, if it names one.
func (p Problem) Headline() string {
	if p.Location == "" || strings.Contains(p.Summary, p.Location) {
		return p.Summary
	}
	return p.Summary + " (" + p.Location + ")"
}

// Folder folds the error lines of one run into problems, in bounded memory. The
// zero value is ready.
type Folder struct {
	// open holds the error that each source is in the middle of.
	open     []*occurrence
	problems []folded
	omitted  int
	begun    int
	// cause is the latest error that gave a place, as far as it has been read.
	cause *occurrence
}

type folded struct {
	Problem
	// latest is the latest repeat, which has the closing lines and the rank.
	latest *occurrence
}

// Add takes the next line. A first line that does not begin an error, as when a
// window of time cuts a trace in two, is taken to begin one.
func (f *Folder) Add(line Line) {
	i := slices.IndexFunc(f.open, func(o *occurrence) bool { return o.source == line.Source })
	if i >= 0 && !line.Begins && !f.open[i].endsBefore(line) {
		f.read(f.open[i], line)
		return
	}
	if i >= 0 {
		f.fold(f.open[i])
		f.open = slices.Delete(f.open, i, i+1)
	}
	f.begun++
	o := &occurrence{source: line.Source, began: line.Time, order: f.begun, rank: f.begun}
	earlier := f.cause
	f.read(o, line)
	if earlier != nil {
		o.follow(earlier)
	}
	f.open = append(f.open, o)
}

func (f *Folder) read(o *occurrence, line Line) {
	o.add(line)
	if o.placed && !o.isAccessLine() {
		f.cause = o
	}
}

// Problems returns the errors so far, and the number of occurrences that no Count includes
// because there were over MaxProblems distinct errors. The latest comes first, but a compiler's
// errors keep their order, and access lines come last. More lines may be added afterwards.
func (f *Folder) Problems() (problems []Problem, omitted int) {
	all := Folder{problems: slices.Clone(f.problems), omitted: f.omitted}
	for _, o := range f.open {
		all.fold(o)
	}
	slices.SortFunc(all.problems, func(a, b folded) int {
		switch {
		case (a.Access == nil) == (b.Access == nil):
			return cmp.Or(cmp.Compare(b.latest.rank, a.latest.rank), cmp.Compare(a.Order, b.Order))
		case a.Access != nil:
			return 1
		}
		return -1
	})
	for _, p := range all.problems {
		for _, closing := range p.latest.closings {
			p.Lines = slices.Concat(p.Lines, *closing)
		}
		problems = append(problems, p.Problem)
	}
	return problems, all.omitted
}

func (f *Folder) fold(o *occurrence) {
	lines, omitted := o.kept()
	if len(lines) == 0 || o.closesAnother(lines) {
		return
	}
	summary, key := o.gist.summary()
	next := folded{latest: o, Problem: Problem{
		// A message found by its column may start inside a character.
		Summary: printable(shorten(summary, maxSummaryBytes)),
		Count:   1, FirstAt: o.began, LastAt: o.began,
		Lines: lines, OmittedLines: omitted, Key: key, Order: o.order,
	}}
	if o.isAccessLine() {
		next.Access = &o.access
		// PHP's access line repeats the error that it has just printed.
		if o.followsCause && o.placed {
			next.Lines = []string{next.Summary}
		}
	}
	i := slices.IndexFunc(f.problems, func(p folded) bool { return p.Key == key })
	if i < 0 {
		f.makeRoom()
		f.problems = append(f.problems, next)
		return
	}
	// Each source ends its errors in its own time, so next may be the earlier.
	earlier, later := f.problems[i], next
	if later.Order < earlier.Order {
		earlier, later = later, earlier
	}
	later.Count += earlier.Count
	if earlier.FirstAt.Before(later.FirstAt) {
		later.FirstAt = earlier.FirstAt
	}
	f.problems[i] = later
}

// makeRoom drops the problem seen longest ago. Those of one line go first, so that
// a flood of failing URLs cannot push out the trace that explains them.
func (f *Folder) makeRoom() {
	if len(f.problems) < MaxProblems {
		return
	}
	victim := 0
	for i := range f.problems {
		a, b := &f.problems[i], &f.problems[victim]
		if cmp.Or(cmp.Compare(min(len(a.Lines), 2), min(len(b.Lines), 2)), cmp.Compare(a.Order, b.Order)) < 0 {
			victim = i
		}
	}
	f.omitted += f.problems[victim].Count
	f.problems = slices.Delete(f.problems, victim, victim+1)
}
