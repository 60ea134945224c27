package units

import (
	"context"
	"fmt"

	"kranz/journalread"
	"kranz/translate"
	"kranz/units/fault"
	"kranz/units/plan"
	"kranz/units/record"
)

// lastLines is how much of a culprit's output an explanation quotes.
const lastLines = 12

// Explanation says why one service is not well.
type Explanation struct {
	Service string `json:"service"`
	Phase   Phase  `json:"phase"`
	// Chain leads from the service to the root cause.
	Chain      []Link `json:"chain"`
	ProbeError string `json:"probe_error,omitempty"`
	// LastLines are from the run named by LastLinesOf, as TARGET#N.
	LastLines   []string   `json:"last_lines"`
	LastLinesOf string     `json:"last_lines_of,omitempty"`
	Hint        fault.Text `json:"hint"`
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

// Why explains each of the selected services that is not well. With no runtime
// it answers from how their last runs ended.
func (p *Project) Why(ctx context.Context, selectors []string) ([]Explanation, error) {
	obs, chosen, err := p.observeSelected(ctx, selectors)
	if err != nil {
		return nil, err
	}
	if obs.Runtime == nil {
		for _, s := range obs.Services {
			if run, ok := obs.newestRun(s.Record.Target); ok {
				s.Record = record.Restore(s.Record.Definition, "", &run, "")
			}
		}
	}
	unwell := plan.Filter(chosen, func(s *plan.Service) bool {
		standing := s.Record.Phase().Standing()
		return standing != record.Well && (standing != record.AtRest || len(selectors) > 0)
	})
	return append(obs.explain(ctx, unwell), obs.explainMonitor(ctx)...), nil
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
	link := Link{Service: problem.Unit, Phase: PhaseUnknown, Summary: problem.Summary}
	return []Explanation{{Service: link.Service, Phase: link.Phase, Chain: []Link{link}, LastLines: []string{}, Hint: problem.Hint}}
}

func (obs *observation) explain(ctx context.Context, services []*plan.Service) []Explanation {
	explanations := []Explanation{}
	quoted := map[string][]string{}
	for _, s := range services {
		e := Explanation{Service: s.Name(), Phase: s.Record.Phase(), LastLines: []string{}}
		chain := obs.Chain(s)
		for _, link := range chain {
			e.Chain = append(e.Chain, Link{Service: link.Name(), Phase: link.Record.Phase(), Cause: link.Record.Cause(), Summary: obs.summary(link)})
		}
		root := chain[len(chain)-1]
		if h := obs.health(root); h.Observed {
			e.ProbeError = h.Problem()
		}
		e.Hint = hint(root, s)
		if name, key, run := obs.evidence(root); run != 0 {
			e.LastLinesOf = fmt.Sprintf("%s#%d", name, run)
			if _, ok := quoted[e.LastLinesOf]; !ok {
				quoted[e.LastLinesOf] = obs.tail(ctx, key, run)
			}
			e.LastLines = append(e.LastLines, quoted[e.LastLinesOf]...)
		}
		explanations = append(explanations, e)
	}
	return explanations
}

func (obs *observation) summary(s *plan.Service) string {
	r := s.Record
	switch phase := r.Phase(); {
	case r.Cause() != nil && phase == record.PhaseRestarting:
		return r.Cause().Message + " and is restarting"
	case r.Cause() != nil:
		return r.Cause().Message
	case phase == record.PhaseWaiting:
		return "is waiting for " + r.Request.Waiting
	case phase == record.PhaseStarting && r.Live() && readinessTarget(s.InForce) != "":
		return "is running but not ready: waiting for " + obs.Project.Mask(readinessTarget(s.InForce))
	case phase == record.PhaseUnhealthy && r.Unhealthy:
		return "is failing its liveness probe"
	case phase == record.PhaseUnhealthy:
		return "is failing its readiness probe"
	case phase == record.PhaseUnknown && r.Restored:
		return "is running, but its record was damaged, and whether it is ready is not known"
	case phase == record.PhaseUnknown:
		return "is in an unknown state: its status command gives no answer"
	case phase == record.PhaseStopped && s.Configured.Disabled:
		return "is stopped; it is disabled, so it starts only when asked for"
	case phase == record.PhaseCompleted:
		return "has completed"
	case phase == record.PhaseReady:
		return "is ready now"
	default:
		return "is " + string(phase)
	}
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
	if r.Phase() == record.PhaseStopped {
		return "", "", 0
	}
	return s.Name(), s.Key(), r.RunNumber()
}

func (obs *observation) tail(ctx context.Context, key string, run int) []string {
	var lines []string
	journal, id := obs.journal()
	obs.awaitOutput(ctx, key)
	hidden, _ := obs.checkout().Hidden() // then nothing is hidden
	_, err := journal.Read(ctx, journalread.Query{
		Checkout: id, Targets: []journalread.Selection{selection(key, run, run, hidden)},
		Sources: []string{journalread.Stdout, journalread.Stderr}, Tail: lastLines,
	}, func(l journalread.Line) error {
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
	return lines
}

// hint names the command to try next for a service whose trouble is root's.
func hint(root, s *plan.Service) fault.Text {
	name := root.Name()
	again := fault.Try(fault.Start, s.Name())
	logs := fault.Try(fault.Logs, name)
	switch cause := root.Record.Cause(); {
	case cause == nil && root.Active() && s.Active():
		logs.Follow = true
		return fault.Textf("%v shows what it is doing, and %v what its probes see.", logs, fault.Try(fault.Health, name))
	case cause == nil:
		return fault.Textf("%v starts it.", again)
	case cause.Type == record.PortConflict:
		return fault.Textf("%v shows who holds the port. Free it or change it, then %v.", fault.Step{Command: fault.Ports, Port: cause.Port}, again)
	case cause.Type == record.PrerequisiteFailed:
		return fault.Textf("%v has its output. Fix it, then %v.", fault.Try(fault.Logs, cause.Action), again)
	case cause.Type == record.OutOfMemory:
		return fault.Textf("%v shows its memory. Raise limits.memory or use less, then %v.", fault.Try(fault.Metrics, name), again)
	case cause.Type == record.StartFailed:
		return fault.Textf("%v checks the project. Fix it, then %v.", fault.Try(fault.Doctor), again)
	case cause.Type == record.Lost:
		return fault.Textf("%v starts it again.", again)
	}
	logs.Run = root.Record.RunNumber()
	return fault.Textf("%v has its output. Fix it, then %v.", logs, again)
}
