package journalread

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kranz/units/output/diagnose"
)

// Run is what a caller knows of a run from elsewhere than the journal, which
// cannot tell of what it has dropped without a trace.
type Run struct {
	Target string
	Number int
	// Lines counts the lines of output that were sent. With none, nothing can be missing.
	Lines   int64
	Started time.Time
	// Ended is when the run ended. It must be zero until its end entry has been sent.
	Ended time.Time
	// LastIndexed is of the lines sent so far. It is needed only while Ended is zero.
	LastIndexed LastIndexed
}

// missingRuns passes a read's lines on, and announces among them the loss of
// whole runs and of their ends.
type missingRuns struct {
	*reader
	ctx  context.Context
	emit func(Line) error
	// upcoming holds the runs that start after the last line, oldest first.
	upcoming []Run
	// begun holds, by target, the other runs that have yet to be checked for their ends.
	begun map[string][]Run
	// stored is Journal.storedRuns.
	stored func() (map[string][]int, error)
}

func (r *reader) newMissingRuns(ctx context.Context, emit func(Line) error) *missingRuns {
	m := &missingRuns{reader: r, ctx: ctx, emit: emit, begun: map[string][]Run{}, stored: r.journal.storedRuns(ctx, r.Checkout)}
	if r.Runs == nil {
		return m
	}
	for _, run := range r.Runs() {
		_, selected := r.selects(run.Target, run.Number)
		if selected && run.Lines > 0 && micros(run.Started) < r.ceiling {
			m.upcoming = append(m.upcoming, run)
		}
	}
	slices.SortStableFunc(m.upcoming, func(a, b Run) int { return a.Started.Compare(b.Started) })
	return m
}

// pass emits a line, after the announcements that belong before it.
func (m *missingRuns) pass(line Line) error {
	if len(m.upcoming) == 0 && len(m.begun) == 0 {
		return m.emit(line)
	}
	due := 0
	for due < len(m.upcoming) && !m.upcoming[due].Started.After(line.Time) {
		due++
	}
	if err := m.checkPresence(due); err != nil {
		return err
	}
	if err := m.checkEnds(line.Target, line.Run); err != nil {
		return err
	}
	return m.emit(line)
}

// finish makes the announcements that belong after the last line.
func (m *missingRuns) finish() error {
	if err := m.checkPresence(len(m.upcoming)); err != nil {
		return err
	}
	for _, s := range m.Targets {
		if err := m.checkEnds(s.Target, 1<<31-1); err != nil {
			return err
		}
	}
	return nil
}

// inRange reports whether the query reaches back to a time in a run.
func (m *missingRuns) inRange(run Run, t time.Time) bool {
	since, _ := m.selects(run.Target, run.Number)
	return micros(t) > max(since, m.start.at.time())
}

func (m *missingRuns) id(run Run) string { return runID(m.Checkout, run.Target, run.Number) }

// checkPresence announces those of the next few runs of which nothing is left, in one line for each target.
func (m *missingRuns) checkPresence(count int) error {
	var targets []string
	absent := map[string][]Run{}
	for _, run := range m.upcoming[:count] {
		gone, err := m.isGone(run)
		if err != nil {
			return err
		}
		if !gone {
			m.begun[run.Target] = append(m.begun[run.Target], run)
			continue
		}
		if absent[run.Target] == nil {
			targets = append(targets, run.Target)
		}
		absent[run.Target] = append(absent[run.Target], run)
		m.announced = max(m.announced, micros(run.Started), micros(run.Ended))
	}
	m.upcoming = m.upcoming[count:]
	for _, target := range targets {
		runs := absent[target]
		what := fmt.Sprintf("All of run %d is", runs[0].Number)
		if len(runs) > 1 {
			what = fmt.Sprintf("Runs %d to %d are", runs[0].Number, runs[len(runs)-1].Number)
		}
		if err := m.announce(runs[0], 0, runs[0].Started, what); err != nil {
			return err
		}
	}
	return nil
}

func (m *missingRuns) isGone(run Run) (bool, error) {
	if m.progressOf(m.id(run)).next > 0 || !m.inRange(run, run.Started) && !m.inRange(run, run.Ended) {
		return false, nil
	}
	stored, err := m.stored()
	_, found := slices.BinarySearch(stored[run.Target], run.Number)
	return !found, err
}

// checkEnds announces the missing ends of a target's runs before a later one.
func (m *missingRuns) checkEnds(target string, later int) error {
	for len(m.begun[target]) > 0 && m.begun[target][0].Number < later {
		run := m.begun[target][0]
		m.begun[target] = m.begun[target][1:]
		cut, err := m.lacksEnd(run)
		what := "The last lines"
		if err == nil && !cut {
			cut, err = m.lacksIndexedLines(run)
			what = "Some lines"
		}
		if err != nil {
			return err
		}
		if !cut {
			continue
		}
		m.announced = max(m.announced, min(micros(run.Ended), m.ceiling))
		read := m.progressOf(m.id(run))
		at := time.UnixMicro(max(read.time, micros(run.Started)))
		if err := m.announce(run, read.next, at, fmt.Sprintf("%s of run %d are", what, run.Number)); err != nil {
			return err
		}
	}
	return nil
}

// lacksEnd asks the journal again before it says yes, since the lines that this
// read has not met may only be later than it has come.
func (m *missingRuns) lacksEnd(run Run) (bool, error) {
	term := runTerm(m.Checkout, run.Target, run.Number)
	read := m.progressOf(m.id(run))
	switch {
	case m.ceiling < forever || read.ended:
		return false, nil
	case m.inRange(run, run.Ended):
		end, err := m.journal.newest(m.ctx, term, fieldMark+"="+string(MarkEnd))
		return end == nil, err
	case run.Ended.IsZero() && read.next > 0 && m.index == 0 && read.next <= uint64(run.Lines):
		last, err := m.journal.newest(m.ctx, term, fieldSource+"="+Stdout, fieldSource+"="+Stderr)
		return last == nil || last.next() <= uint64(run.Lines), err
	}
	return false, nil
}

// lacksIndexedLines reports whether a search by level has missed a run's last warnings or errors. The run
// is still live, or goes on after Until, so the search has not met an end entry that would tell.
// It asks the run's next entry in the index or, with none, the caller's Run.LastIndexed.
func (m *missingRuns) lacksIndexedLines(run Run) (bool, error) {
	if m.index == 0 || m.Before != nil || !run.Ended.IsZero() && micros(run.Ended) <= m.ceiling {
		return false, nil
	}
	since, _ := m.selects(run.Target, run.Number)
	read := m.progressOf(m.id(run))
	unread := max(read.next, m.firstLine(m.id(run)))
	line, lost := m.skipped(run.LastIndexed, unread, since)
	if !lost && run.Ended.IsZero() {
		return false, nil
	}
	next, err := m.nextInIndex(m.ctx, run, max(read.time, since, m.start.at.time()))
	if next != nil {
		line, lost = m.skipped(parseLastIndexed(next.lastIndexed), unread, since)
	}
	if lost {
		m.announced = max(m.announced, min(line.Time, m.ceiling))
	}
	return lost, err
}

func (m *missingRuns) announce(run Run, sequence uint64, at time.Time, what string) error {
	m.truncated = true
	return m.emit(Line{
		Target: run.Target, Run: run.Number, Source: Kranz,
		Sequence: sequence, Time: at, Text: what + missingHere, Level: diagnose.Warn, Lost: true,
	})
}
