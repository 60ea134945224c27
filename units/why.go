package units

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"kranz/units/fault"
	"kranz/units/plan"
	"kranz/units/record"
)

// Explanation says why one service is not well.
type Explanation struct {
	Service string `json:"service"`
	Phase   Phase  `json:"phase"`
	// Chain leads from the service to the root cause.
	Chain      []Link `json:"chain"`
	ProbeError string `json:"probe_error,omitempty"`
	// LastLines are from the run named by LastLinesOf, as TARGET#N.
	LastLines   []string `json:"last_lines"`
	LastLinesOf string   `json:"last_lines_of,omitempty"`
	// Crashes are those of the root cause in the last minute that a restart policy has dealt with, oldest first.
	Crashes []Crash `json:"crashes,omitempty"`
	// Errors are those in the output of the service's live run, and then
	// the last of the root cause's run, which name their Target and Run.
	Errors []Problem  `json:"errors,omitempty"`
	Hint   fault.Text `json:"hint"`
}

// Link is one service in a chain of causes.
type Link struct {
	Service string `json:"service"`
	Phase   Phase  `json:"phase"`
	// Cause is nil for a service that has not failed, such as one that is still starting.
	Cause *Cause `json:"cause"`
	// Summary reads after the service's name, and is always set.
	Summary string `json:"summary"`
}

// Why explains each of the selected services that is not well, or runs with something
// wrong around it. With no runtime it answers from how their last runs ended.
// Errors in their output count from since or, if that is zero, for logs.ErrorWindow.
func (p *Project) Why(ctx context.Context, selectors []string, since time.Time) ([]Explanation, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return nil, err
	}
	invalid := cmp.Or(obs.unloadable, obs.readDisk(ctx))
	chosen, err := obs.Select(selectors)
	if err != nil {
		return nil, suggestRuntimes(err, p.directory)
	}
	if obs.Runtime == nil {
		obs.recallLastRuns()
		obs.warnOfWSL()
	}
	var concerned, stopped []*plan.Service
	for _, s := range chosen {
		switch standing := s.Record.Phase().Standing(); {
		case standing == record.AtRest && len(selectors) == 0:
			stopped = append(stopped, s)
		case standing != record.Well || len(obs.concerns(s)) > 0:
			concerned = append(concerned, s)
		}
	}
	obs.warnOfStopped(stopped)
	obs.warnOfSetup(chosen)
	services := obs.explainErrors(ctx, obs.explain(ctx, concerned), chosen, since)
	return append([]Explanation{}, slices.Concat(services, explainFiles(invalid), obs.explainMonitor(ctx))...), nil
}

// recallLastRuns gives the services of a project with no runtime the records that their last runs would have left.
func (obs *observation) recallLastRuns() {
	for _, s := range obs.Services {
		if run, ok := obs.logs().NewestRun(s.Record.Target); ok {
			s.Record = record.Restore(s.Record.Definition, "", &run, "")
		}
	}
}

// warnOfStopped keeps an answer that finds nothing wrong from being taken for "all is running".
func (obs *observation) warnOfStopped(stopped []*plan.Service) {
	stopped = plan.Filter(stopped, func(s *plan.Service) bool { return !s.Configured.Disabled })
	if obs.Runtime != nil && len(stopped) > 0 {
		obs.project.warnf("%s stopped", subjects(plan.Names(stopped)))
	}
}

// explainOther is the explanation of something that is not a service.
func explainOther(subject, summary string, hint fault.Text) []Explanation {
	link := Link{Service: subject, Phase: PhaseUnknown, Summary: summary}
	return []Explanation{{Service: subject, Phase: link.Phase, Chain: []Link{link}, LastLines: []string{}, Hint: hint}}
}

func explainFiles(invalid error) []Explanation {
	if invalid == nil {
		return nil
	}
	e := Explain(invalid)
	hint := strings.TrimSpace(e.Hint.String() + " Until it is corrected, the last good configuration is used.")
	return explainOther("the configuration", "does not load: "+e.Message, fault.Literal(hint))
}

// explainMonitor reports a monitor that is not at work, since nothing else can then be relied on.
func (obs *observation) explainMonitor(ctx context.Context) []Explanation {
	if obs.engine == nil {
		return nil
	}
	problem := obs.engine.CheckMonitor(ctx, obs.Units)
	if problem == nil {
		return nil
	}
	return explainOther("the monitor", problem.Summary, problem.Hint)
}

func (obs *observation) explain(ctx context.Context, services []*plan.Service) []Explanation {
	var explanations []Explanation
	quotes := obs.quoter()
	for _, s := range services {
		e := Explanation{Service: s.Name(), Phase: s.Record.Phase(), LastLines: []string{}}
		chain := obs.Chain(s)
		if last := chain[len(chain)-1]; last.Record.Live() && obs.BrokenDependency(last) != nil {
			chain = append(chain, obs.Chain(obs.BrokenDependency(last))...)
		}
		for _, link := range chain {
			e.Chain = append(e.Chain, Link{Service: link.Name(), Phase: link.Record.Phase(), Cause: link.Record.Cause(), Summary: obs.summary(link)})
			e.ProbeError = cmp.Or(obs.health(link).Problem(), e.ProbeError)
		}
		root := chain[len(chain)-1]
		obs.warnIfAgentsEnviron(root.Configured.ID, root.Record.Cause())
		e.Hint = obs.withWorktreeAdvice(root, obs.hint(root, s))
		quotes.addEvidence(ctx, &e, root)
		blameHostForService(obs.project, e)
		explanations = append(explanations, e)
	}
	return explanations
}
