package units

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
)

const (
	// lastLines is how much of a run's output an explanation quotes.
	lastLines = 12
	// quotedCrashes is how many of a service's crashes come with their lines, the newest first.
	quotedCrashes = 10
)

// Crash is a run that has ended badly.
type Crash struct {
	Run       int       `json:"run"`
	At        time.Time `json:"at"`
	Message   string    `json:"message"`
	LastLines []string  `json:"last_lines,omitempty"`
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

// quoter reads the last lines of runs, each once.
type quoter struct {
	obs   *observation
	lines map[string][]string
}

// crashes returns a service's crashes of the last minute that its restart policy has covered up.
func (q *quoter) crashes(ctx context.Context, s *plan.Service) []Crash {
	now := time.Now()
	if !s.Record.CrashedLately(now) {
		return nil
	}
	h, _ := q.obs.historyOf(s.Record.Target) // the summary has told of the latest
	var crashes []Crash
	for _, run := range slices.Backward(h.runs) {
		if run.Cause == nil || !s.Record.Unheeded(run.FinishedAt, now) {
			continue
		}
		crash := Crash{Run: run.Number, At: run.FinishedAt, Message: run.Cause.Message}
		if len(crashes) < quotedCrashes {
			crash.LastLines = q.quote(ctx, s, s.Key(), run.Number)
		}
		crashes = append(crashes, crash)
	}
	slices.Reverse(crashes)
	return crashes
}

// quote returns the last lines of a run of a service or its prerequisite, but for those about kranz's own probes.
func (q *quoter) quote(ctx context.Context, s *plan.Service, key string, run int) []string {
	name := fmt.Sprint(key, "#", run)
	if lines, known := q.lines[name]; known {
		return lines
	}
	obs := q.obs
	journal, id := obs.journal()
	obs.awaitOutput(ctx, key)
	hidden, _ := obs.checkout().Hidden() // then nothing is hidden
	query := journalread.Query{
		Checkout: id, Targets: []journalread.Selection{selection(key, run, run, hidden)},
		Sources: []string{journalread.Stdout, journalread.Stderr}, Tail: lastLines,
	}
	if paths := probe.Paths(s.InForce.Readiness, s.InForce.Liveness); len(paths) > 0 {
		query.Match = func(text string) bool { return !probe.IsAccessLine(journalread.Plain(text), paths) }
	}
	lines := []string{}
	_, err := journal.Read(ctx, query, func(l journalread.Line) error {
		const most = 500
		text := []rune(journalread.Plain(l.Text))
		if len(text) > most {
			text = append(text[:most], '…')
		}
		lines = append(lines, string(text))
		return nil
	})
	if err != nil && ctx.Err() == nil {
		obs.project.warnf("cannot read the journal: %v", err)
	}
	q.lines[name] = lines
	return lines
}
