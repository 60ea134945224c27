package report

import (
	"context"
	"errors"
	"slices"
	"time"

	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/live"
	"kranz/units/logs"
	"kranz/units/output/diagnose"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/words"
)

var errStillReloading = errors.New("the reload takes too long")

// afterReloads has the monitor look for edits, waits for the reloads that those cause in
// some services, and observes again. reloading names those that limit has cut short.
func (obs *Observation) afterReloads(ctx context.Context, services []*plan.Service, limit time.Duration) (_ *Observation, reloading []string, _ error) {
	if obs.Engine == nil || !obs.Engine.MonitorAnswers(ctx) {
		return obs, nil, nil // the monitor's absence is an answer of its own
	}
	obs.Runtime.SyncWatches(ctx)
	logs.AwaitRelay(ctx, obs.Runtime, services)
	bounded, cancel := context.WithTimeoutCause(ctx, limit, errStillReloading)
	defer cancel()
	look, err := obs.Runtime.AwaitLook(bounded, lists.Map(services, (*plan.Service).Key))
	switch {
	case errors.Is(err, live.ErrNoLook):
		obs.project.Warn.Printf("edits have not been looked for, because %v", err)
	case err != nil && !errors.Is(err, errStillReloading) && !errors.Is(err, live.ErrGone):
		return nil, nil, err
	case look.Error != "":
		obs.project.Warn.Printf("edits in this checkout go unnoticed: %s", look.Error)
	}
	for _, s := range services {
		if err != nil && (slices.Contains(look.Waiting, s.Key()) || errors.Is(err, live.ErrNoLook)) {
			reloading = append(reloading, s.Name())
		}
	}
	now, err := obs.project.observeAny(ctx)
	return now, reloading, err
}

// addErrors gives explanations the errors that stand against their services, and adds one for each
// service that has errors and is otherwise well. With a time, it takes all that were printed since then.
func (obs *Observation) addErrors(ctx context.Context, explanations []assess.Explanation, services []*plan.Service, since time.Time) []assess.Explanation {
	var printed map[string][]diagnose.Problem
	if !since.IsZero() {
		printed = obs.Logs().ErrorsOf(ctx, services, since)
	}
	for _, s := range services {
		a := obs.Assess(s)
		errs := a.Code.Errors
		if !since.IsZero() {
			errs = a.Code.Label(printed[s.Name()])
		} else if a.Code.Omitted > 0 {
			obs.project.Warn.Printf("%s has printed too many kinds of error to keep, so %s left out; %v has them all",
				s.Name(), words.CountAre(a.Code.Omitted, "more error"), logs.ErrorLog(s))
		}
		at := slices.IndexFunc(explanations, func(e assess.Explanation) bool { return e.Service == s.Name() })
		if at >= 0 {
			explanations[at].Verdict = a.Code.Verdict
			explanations[at].AddErrors(errs)
		} else if len(errs) > 0 {
			hint := assess.CodeStep(s, a.Code)
			if hint.IsZero() || !since.IsZero() {
				hint = fault.Textf("%v has each as it was printed.", logs.ErrorLog(s))
			}
			explanations = append(explanations, assess.ExplainErrors(s.Name(), a, errs, hint))
		}
	}
	return explanations
}

// WarnOfErrors tells of the errors that services have printed on their way up.
func (obs *Observation) WarnOfErrors(ctx context.Context, started []*plan.Service) {
	logs.AwaitRelay(ctx, obs.Runtime, started)
	problems := obs.Logs().ErrorsOf(ctx, started, time.Time{})
	for _, s := range started {
		if errs := problems[s.Name()]; len(errs) > 0 {
			obs.project.Warn.Printf("%s is up, but has printed %s: %q. %v shows more", s.Name(),
				words.Count(logs.Tally(obs.Runtime, s).ErrorCount, "error"), errs[0].Summary, fault.Try(fault.Why, s.Name()))
		}
	}
}

// PrintedSince returns the errors that the services have printed since a time. If there are none and
// orLines is set, it returns their last few lines instead: a program may log a fault in words that no rule knows.
func (p Reporter) PrintedSince(ctx context.Context, since time.Time, orLines bool) ([]assess.Printed, error) {
	obs, err := p.ObserveLive(ctx)
	if obs == nil {
		return nil, err
	}
	logs.AwaitRelay(ctx, obs.Runtime, obs.Services)
	reader := obs.Logs()
	problems := reader.ErrorsOf(ctx, obs.Services, since)
	var all []assess.Printed
	for _, s := range obs.Services {
		errs := slices.DeleteFunc(problems[s.Name()], func(p diagnose.Problem) bool { return p.Access != nil && len(p.Files) == 0 })
		if run := s.Record.Run; s.Record.Cause() != nil && run.FinishedAt.After(since) {
			errs = reader.Ending(ctx, s, s.Key(), run.Number).Errors
		}
		if len(errs) > 0 {
			all = append(all, assess.Printed{Service: s.Name(), Errors: errs})
		}
	}
	if len(all) > 0 || !orLines {
		return all, nil
	}
	const few = 8
	query := logs.Query{Since: since, Tail: few, Sources: []string{"stdout", "stderr"}}
	_, err = reader.Read(ctx, query, func(e logs.Event) error {
		if e.Kind != record.ServiceKind {
			return nil
		}
		if len(all) == 0 || all[len(all)-1].Service != e.Stream {
			all = append(all, assess.Printed{Service: e.Stream})
		}
		all[len(all)-1].Lines = append(all[len(all)-1].Lines, e.Text)
		return nil
	})
	return all, err
}
