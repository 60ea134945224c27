package units

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/units/output/diagnose"
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
)

const (
	// lastLines is how much of a run's output an explanation quotes.
	lastLines = 12
	// lastErrors is how many errors come with them. A wrapper, such as npm, adds its own after the one that matters.
	lastErrors = 3
	// fatalWithin is how long before the end of a run an error is still taken for its cause.
	fatalWithin = 10 * time.Second
	// quotedCrashes is how many of a service's crashes come with their lines, the newest first.
	quotedCrashes = 10
)

// Crash is a run that has ended badly.
type Crash struct {
	Run     int       `json:"run"`
	At      time.Time `json:"at"`
	Message string    `json:"message"`
	// Error is the summary of the error that it printed as it ended.
	Error     string   `json:"error,omitempty"`
	LastLines []string `json:"last_lines,omitempty"`
}

// evidence names the run whose output shows what went wrong with a service.
func (obs *observation) evidence(s *plan.Service) (name, key string, run int) {
	r := s.Record
	if cause := r.Cause(); cause != nil && cause.Type == record.PrerequisiteFailed {
		return cause.Action, translate.ActionKey(cause.Action), cause.ActionRun
	}
	if r.Pending() && r.Cause() == nil {
		key := translate.ActionKey(r.Request.Waiting)
		if prerequisite := obs.Records[key]; prerequisite != nil {
			return r.Request.Waiting, key, prerequisite.RunNumber()
		}
		return "", "", 0
	}
	if r.Phase() == PhaseStopped || r.Phase() == PhaseReady && len(r.Closed) == 0 {
		return "", "", 0
	}
	return s.Name(), s.Key(), r.RunNumber()
}

// ending is what a run printed last.
type ending struct {
	lines []string
	// errors are the latest few, in the order of [diagnose.Folder.Problems].
	errors []Problem
}

// fatalError returns the error that most likely ended a run at a time, or the zero Problem.
func (e ending) fatalError(at time.Time) Problem {
	for _, p := range e.errors {
		if at.Sub(p.LastAt) < fatalWithin {
			return p
		}
	}
	return Problem{}
}

// quoter reads the endings of runs, each once.
type quoter struct {
	obs     *observation
	endings map[string]ending
}

func (obs *observation) quoter() *quoter { return &quoter{obs: obs, endings: map[string]ending{}} }

// crashes returns a service's crashes of the last minute that its restart policy has covered up.
func (q *quoter) crashes(ctx context.Context, s *plan.Service) []Crash {
	now := time.Now()
	if !s.Record.CrashedLately(now) {
		return nil
	}
	h, _ := q.obs.historyOf(s.Record.Target) // the summary has told of the latest
	var crashes []Crash
	for _, run := range slices.Backward(h.runs) {
		if run.Cause == nil || !s.Record.IsRecentCrash(run.FinishedAt, now) {
			continue
		}
		crash := Crash{Run: run.Number, At: run.FinishedAt, Message: run.Cause.Message}
		if len(crashes) < quotedCrashes {
			end := q.quote(ctx, s, s.Key(), run.Number)
			crash.LastLines = end.lines
			crash.Error = end.fatalError(run.FinishedAt).Summary
		}
		crashes = append(crashes, crash)
	}
	slices.Reverse(crashes)
	return crashes
}

// addEvidence gives an explanation the output of its root cause.
func (q *quoter) addEvidence(ctx context.Context, e *Explanation, root *plan.Service) {
	name, key, run := q.obs.evidence(root)
	if run != 0 {
		end := q.quote(ctx, root, key, run)
		e.LastLinesOf = fmt.Sprintf("%s#%d", name, run)
		e.LastLines = end.lines
		e.Errors = slices.Clone(end.errors)
	}
	e.Crashes = q.crashes(ctx, root)
	if len(e.Errors) == 0 && len(e.Crashes) > 0 {
		// The run that has followed the crash has yet to get that far.
		name = root.Name()
		run = e.Crashes[len(e.Crashes)-1].Run
		e.Errors = slices.Clone(q.quote(ctx, root, root.Key(), run).errors)
	}
	for i := range e.Errors {
		e.Errors[i].Target = name
		e.Errors[i].Run = run
	}
}

// quote returns the ending of a run of a service or its prerequisite, but for lines about kranz's own probes.
func (q *quoter) quote(ctx context.Context, s *plan.Service, key string, run int) ending {
	name := fmt.Sprint(key, "#", run)
	if end, known := q.endings[name]; known {
		return end
	}
	q.obs.awaitOutput(ctx, key)
	q.endings[name] = q.obs.readEnding(ctx, key, run, probe.Paths(s.InForce.Readiness, s.InForce.Liveness), probe.CausedErrorsOf(s.InForce))
	return q.endings[name]
}

// readEnding reads the end of any target's run. It leaves out the requests for probePaths, and the refusals.
func (obs *observation) readEnding(ctx context.Context, key string, run int, probePaths []string, refusals *probe.CausedErrors) ending {
	journal, id := obs.journal()
	hidden, _ := obs.checkout().Hidden() // then nothing is hidden
	query := journalread.Query{
		Checkout: id, Targets: []journalread.Selection{selection(key, run, run, hidden)},
		Sources: []string{journalread.Stdout, journalread.Stderr}, Tail: lastLines,
	}
	if len(probePaths) > 0 {
		query.Match = func(text string) bool { return !probe.IsAccessLine(journalread.Plain(text), probePaths) }
	}
	lines := []string{}
	_, err := journal.Read(ctx, query, func(l journalread.Line) error {
		const most = 500
		text := []rune(journalread.Plain(l.Text))
		if len(text) > most {
			text = append(text[:most], '…')
		}
		lines = append(lines, string(text))
		query.Since = l.Time.Add(-ErrorWindow)
		return nil
	})
	folder := &diagnose.Folder{}
	if err == nil && len(lines) > 0 {
		query.Level = diagnose.Error
		query.Tail = maxErrorLines
		booting := func() bool { return false } // it decides only on access lines, which Match has left out
		folder, _, err = readErrors(ctx, journal, query, func(l journalread.Line) bool { return refusals.Has(journalread.Plain(l.Text), booting) })
	}
	if err != nil && ctx.Err() == nil {
		obs.project.warnf("cannot read the journal: %v", err)
	}
	problems, _ := folder.Problems() // those that it omits are the oldest
	return ending{lines: lines, errors: problems[:min(len(problems), lastErrors)]}
}
