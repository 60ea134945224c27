package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kranz/units/assess"
	"kranz/units/logs"
	"kranz/units/plan"
)

// quotedCrashes is how many of a service's crashes come with their lines, the newest first.
const quotedCrashes = 10

// quoter reads the endings of runs, each once.
type quoter struct {
	obs     *Observation
	endings map[string]logs.Ending
}

// crashes returns a service's crashes of the last minute that its restart policy has covered up.
func (q *quoter) crashes(ctx context.Context, s *plan.Service) []assess.Crash {
	now := time.Now()
	if !s.Record.CrashedLately(now) {
		return nil
	}
	runs := q.obs.Logs().RunsOf(s.Record.Target) // the summary has told of the latest
	var crashes []assess.Crash
	for _, run := range slices.Backward(runs) {
		if run.Cause == nil || !s.Record.IsRecentCrash(run.FinishedAt, now) {
			continue
		}
		crash := assess.Crash{Run: run.Number, At: run.FinishedAt, Message: run.Cause.Message}
		if len(crashes) < quotedCrashes {
			end := q.quote(ctx, s, s.Key(), run.Number)
			crash.LastLines = end.Lines
			crash.Error = end.FatalError(run.FinishedAt).Summary
		}
		crashes = append(crashes, crash)
	}
	slices.Reverse(crashes)
	return crashes
}

// addEvidence gives an explanation the output of its root cause.
func (q *quoter) addEvidence(ctx context.Context, e *assess.Explanation, root *plan.Service) {
	name, key, run := assess.RunToQuote(q.obs.Snapshot.Snapshot, root)
	if run != 0 {
		end := q.quote(ctx, root, key, run)
		e.LastLinesOf = fmt.Sprintf("%s#%d", name, run)
		e.LastLines = end.Lines
		e.Errors = slices.Clone(end.Errors)
		goesOn := key == root.Key() && root.Record.InRun(run)
		if code := q.obs.Assess(root).Code; goesOn && (root.Record.WasReady() || code.Reloaded) {
			// The run goes on, and what it printed may be about code that has been replaced since.
			e.Errors = code.Errors
			if code.Reloaded && len(code.Errors) > 0 {
				e.LastLines = []string{}
			}
		}
	}
	e.Crashes = q.crashes(ctx, root)
	if len(e.Errors) == 0 && len(e.Crashes) > 0 {
		// The run that has followed the crash has yet to get that far.
		name = root.Name()
		run = e.Crashes[len(e.Crashes)-1].Run
		e.Errors = slices.Clone(q.quote(ctx, root, root.Key(), run).Errors)
	}
	for i := range e.Errors {
		e.Errors[i].Target = name
		e.Errors[i].Run = run
	}
}

// quote returns the ending of a run of a service or its prerequisite, but for lines about kranz's own probes.
func (q *quoter) quote(ctx context.Context, s *plan.Service, key string, run int) logs.Ending {
	name := fmt.Sprint(key, "#", run)
	if _, known := q.endings[name]; !known {
		q.endings[name] = q.obs.Logs().Ending(ctx, s, key, run)
	}
	return q.endings[name]
}
