package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"kranz/units/assess"
	"kranz/units/checkout"
	"kranz/units/doctor"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/live"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
)

// WhyQuery asks what is wrong.
type WhyQuery struct {
	Selectors []string
	// Since, if set, asks for all errors from then on, and not for those that stand.
	Since time.Time
	// AtOnce neither looks for edits nor waits for a reload, as suits a screen that asks at each change.
	AtOnce bool
}

// whyWait is how long Why waits for a reload.
const whyWait = 10 * time.Second

// Why explains each of the selected services that is not well, or runs with something
// wrong around it. With no runtime it answers from how their last runs ended.
func (p Reporter) Why(ctx context.Context, q WhyQuery) ([]assess.Explanation, error) {
	obs, err := p.Observe(ctx)
	if err != nil {
		return nil, err
	}
	if chosen, unknown := obs.Select(q.Selectors); unknown == nil && !q.AtOnce {
		var reloading []string
		obs, reloading, err = obs.afterReloads(ctx, chosen, whyWait)
		if err != nil {
			return nil, err
		}
		if len(reloading) > 0 {
			p.Warn.Printf("%s perhaps still reloading; %v waits for that", fault.ListAre(reloading), fault.Try(fault.Check))
		}
	}
	invalid := cmp.Or(obs.Unloadable, obs.ReadDisk(ctx))
	chosen, err := obs.Select(q.Selectors)
	if err != nil {
		return nil, SuggestRuntimes(err, p.Directory)
	}
	if obs.Runtime == nil {
		obs.recallLastRuns()
		doctor.WarnOfWSL(obs.project.Checkout)
	}
	var concerned, stopped []*plan.Service
	for _, s := range chosen {
		switch a := obs.Assess(s); {
		case a.Phase == record.PhaseStopped && len(q.Selectors) == 0:
			stopped = append(stopped, s)
		case a.NeedsExplaining():
			concerned = append(concerned, s)
		}
	}
	obs.warnOfStopped(stopped)
	obs.WarnOfSetup(chosen)
	services := obs.addErrors(ctx, obs.Explain(ctx, concerned), chosen, q.Since)
	return lists.OrEmpty(slices.Concat(services, explainFiles(invalid), obs.ExplainMonitor(ctx))), nil
}

// recallLastRuns gives the services of a project with no runtime the records that their last runs would have left.
func (obs *Observation) recallLastRuns() {
	for _, s := range obs.Services {
		if run, ok := obs.Logs().NewestRun(s.Record.Target); ok {
			s.Record = record.Restore(s.Record.Definition, "", &run, "")
		}
	}
}

func explainFiles(invalid error) []assess.Explanation {
	if invalid == nil {
		return nil
	}
	e := checkout.Classify(invalid)
	hint := strings.TrimSpace(e.Hint.String() + " Until it is corrected, the last good configuration is used.")
	return []assess.Explanation{assess.ExplainOther("the configuration", "does not load: "+e.Message, fault.Literal(hint))}
}

// Explain follows the trouble of each service to its root, and quotes that.
func (obs *Observation) Explain(ctx context.Context, services []*plan.Service) []assess.Explanation {
	var explanations []assess.Explanation
	quotes := &quoter{obs: obs, endings: map[string]logs.Ending{}}
	for _, s := range services {
		e := assess.Explanation{Service: s.Name(), Phase: s.Record.Phase(), LastLines: []string{}}
		chain := assess.Chain(obs.Snapshot.Snapshot, s)
		for _, link := range chain {
			e.Chain = append(e.Chain, assess.Link{Service: link.Name(), Phase: link.Record.Phase(), Cause: link.Record.Cause(), Summary: obs.Assess(link).Sentence()})
			e.ProbeError = cmp.Or(obs.health(link).Problem(), e.ProbeError)
		}
		root := chain[len(chain)-1]
		obs.warnIfAgentsEnviron(root.Configured.ID, root.Record.Cause())
		e.Hint = obs.withWorktreeAdvice(root, obs.Assess(root).WithEdit(root, obs.NextStep(root, s)))
		quotes.addEvidence(ctx, &e, root)
		if last := e.Chain[len(e.Chain)-1]; last.Cause != nil || e.ProbeError != "" {
			doctor.BlameHost(obs.project.Checkout, func() []string { return append([]string{last.Summary, e.ProbeError}, e.LastLines...) })
		}
		explanations = append(explanations, e)
	}
	return explanations
}

// warnIfAgentsEnviron explains a program that was not found.
func (obs *Observation) warnIfAgentsEnviron(ownerID string, cause *record.Cause) {
	const notFound = 127
	lacking := cause != nil && (cause.Type == record.StartFailed || cause.ExitCode != nil && *cause.ExitCode == notFound)
	if lacking && checkout.HasAgentsEnviron(obs.Snapshot, ownerID) {
		obs.project.Warn.Print(checkout.AgentsEnvironWarning)
	}
}

// withWorktreeAdvice adds to the hint about a service that is not well what comes of having several checkouts.
func (obs *Observation) withWorktreeAdvice(s *plan.Service, hint fault.Text) fault.Text {
	if cause := s.Record.Cause(); cause == nil || cause.Type != record.PortConflict {
		return hint
	}
	own := ""
	if obs.Runtime != nil {
		own = obs.Runtime.Name
	}
	if holder := engine.HeldElsewhere(s.Configured, own, live.Listed); holder != nil && checkout.HasFixedPort(s.Configured, holder.Port) {
		return fault.Textf("%s %v", checkout.AutoPortAdvice(holder.Port), hint)
	}
	return hint
}
