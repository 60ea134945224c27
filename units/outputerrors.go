package units

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/logs"
	"kranz/units/output/diagnose"
	"kranz/units/plan"
	"kranz/units/words"
)

// Problem is an error in a service's output, with all its repeats.
type Problem = diagnose.Problem

// explainErrors adds the services' errors to their explanations, and one for each
// service that has errors and is otherwise well. A zero since means logs.ErrorWindow.
func (obs *observation) explainErrors(ctx context.Context, explanations []assess.Explanation, services []*plan.Service, since time.Time) []assess.Explanation {
	if since.IsZero() {
		since = time.Now().Add(-logs.ErrorWindow)
		defer obs.warnOfOlderErrors(services, since)
	}
	logs.AwaitRelay(ctx, obs.Runtime, services)
	problems := obs.logs().ErrorsOf(ctx, services, since)
	for i := range explanations {
		e := &explanations[i]
		e.Errors = withOthers(problems[e.Service], e.Errors)
		delete(problems, e.Service)
	}
	for _, s := range services {
		errors := problems[s.Name()]
		if errors == nil {
			continue
		}
		phase := s.Record.Phase()
		link := assess.Link{Service: s.Name(), Phase: phase, Summary: fmt.Sprintf("is %s, but has printed errors", phase)}
		explanations = append(explanations, assess.Explanation{
			Service: s.Name(), Phase: phase, Chain: []assess.Link{link}, LastLines: []string{}, Errors: errors,
			Hint: fault.Textf("%v has each as it was printed.", logs.ErrorLog(s)),
		})
	}
	return explanations
}

// withOthers returns a live run's errors, and after them those of a root cause's that are not the same.
func withOthers(ofLiveRun, ofRoot []Problem) []Problem {
	for _, p := range ofRoot {
		same := func(other Problem) bool { return other.Key == p.Key && other.LastAt.Equal(p.LastAt) }
		if !slices.ContainsFunc(ofLiveRun, same) {
			ofLiveRun = append(ofLiveRun, p)
		}
	}
	return ofLiveRun
}

// warnOfOlderErrors accounts for a count in the status that Why would otherwise pass over.
func (obs *observation) warnOfOlderErrors(services []*plan.Service, since time.Time) {
	for _, s := range services {
		if tally := logs.Tally(obs.Runtime, s); tally.ErrorCount > 0 && !tally.LastErrorAt.After(since) {
			obs.project.Warn.Printf("%s printed its last error %s ago; %v has it", s.Name(), words.Duration(time.Since(tally.LastErrorAt)), logs.ErrorLog(s))
		}
	}
}

// warnOfErrors tells of the errors that services have printed on their way up.
func (obs *observation) warnOfErrors(ctx context.Context, started []*plan.Service) {
	logs.AwaitRelay(ctx, obs.Runtime, started)
	problems := obs.logs().ErrorsOf(ctx, started, time.Time{})
	for _, s := range started {
		if errors := problems[s.Name()]; errors != nil {
			obs.project.Warn.Printf("%s is up, but has printed %s: %q. %v shows more", s.Name(),
				words.Count(logs.Tally(obs.Runtime, s).ErrorCount, "error"), errors[0].Summary, fault.Try(fault.Why, s.Name()))
		}
	}
}
