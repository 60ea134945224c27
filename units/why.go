package units

import (
	"context"
	"fmt"
	"slices"

	"kranz/journalread"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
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
	LastLines   []string `json:"last_lines"`
	LastLinesOf string   `json:"last_lines_of,omitempty"`
	Hint        string   `json:"hint"`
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
	sc, chosen, err := p.lookAt(ctx, selectors)
	if err != nil {
		return nil, err
	}
	if sc.rt == nil {
		for _, s := range sc.services {
			if run, ok := p.newestRun(sc, s.rec.Target); ok {
				s.rec.Run = &run
			}
		}
	}
	return p.explain(ctx, sc, filter(chosen, func(s *service) bool {
		switch s.rec.Phase() {
		case live.Ready, live.Completed, live.Idle:
			return false
		case live.Stopped:
			return len(selectors) > 0
		}
		return true
	})), nil
}

// chain follows failed and awaited dependencies from a service to where the trouble is.
func (sc *scene) chain(s *service) []*service {
	var chain []*service
	for s != nil && !slices.Contains(chain, s) {
		chain = append(chain, s)
		switch r := s.rec; {
		case r.Request != nil:
			s = sc.byName[r.Request.Waiting]
		case r.Cause() != nil:
			s = sc.byName[r.Cause().Dependency]
		}
	}
	return chain
}

func (p *Project) explain(ctx context.Context, sc *scene, services []*service) []Explanation {
	explanations := []Explanation{}
	quoted := map[string][]string{}
	for _, s := range services {
		e := Explanation{Service: s.name(), Phase: s.rec.Phase(), LastLines: []string{}}
		chain := sc.chain(s)
		for _, link := range chain {
			e.Chain = append(e.Chain, Link{Service: link.name(), Phase: link.rec.Phase(), Cause: link.rec.Cause(), Summary: sc.summary(link)})
		}
		root := chain[len(chain)-1]
		if h := sc.health(root); h.Observed {
			e.ProbeError = h.Problem()
		}
		e.Hint = hint(root, s)
		if name, key, run := sc.evidence(root); run != 0 {
			e.LastLinesOf = fmt.Sprintf("%s#%d", name, run)
			if _, ok := quoted[e.LastLinesOf]; !ok {
				quoted[e.LastLinesOf] = p.tail(ctx, sc, key, run)
			}
			e.LastLines = append(e.LastLines, quoted[e.LastLinesOf]...)
		}
		explanations = append(explanations, e)
	}
	return explanations
}

func (sc *scene) summary(s *service) string {
	r := s.rec
	switch phase := r.Phase(); {
	case r.Cause() != nil && phase == live.Restarting:
		return r.Cause().Message + " and is restarting"
	case r.Cause() != nil:
		return r.Cause().Message
	case phase == live.Waiting:
		return "is waiting for " + r.Request.Waiting
	case phase == live.Starting && r.Live() && readinessTarget(s.inForce) != "":
		return "is running but not ready: waiting for " + sc.cfg.Project.Mask(readinessTarget(s.inForce))
	case phase == live.Unhealthy && r.Unhealthy:
		return "is failing its liveness probe"
	case phase == live.Unhealthy:
		return "is failing its readiness probe"
	case phase == live.Unknown:
		return "is in an unknown state: its status command gives no answer"
	case phase == live.Stopped && s.def.Disabled:
		return "is stopped; it is disabled, so it starts only when asked for"
	case phase == live.Completed:
		return "has completed"
	case phase == live.Ready:
		return "is ready now"
	default:
		return "is " + string(phase)
	}
}

// evidence names the run whose output shows what went wrong with a service.
func (sc *scene) evidence(s *service) (name, key string, run int) {
	r := s.rec
	if cause := r.Cause(); cause != nil && cause.Type == state.PrerequisiteFailed {
		return cause.Action, translate.ActionKey(cause.Action), cause.ActionRun
	}
	if r.Request != nil && r.Cause() == nil {
		key := translate.ActionKey(r.Request.Waiting)
		if prerequisite := sc.records[key]; prerequisite != nil {
			return r.Request.Waiting, key, prerequisite.RunNumber()
		}
		return "", "", 0
	}
	if r.Phase() == live.Stopped {
		return "", "", 0
	}
	return s.name(), s.key(), r.RunNumber()
}

func (p *Project) tail(ctx context.Context, sc *scene, key string, run int) []string {
	var lines []string
	journal, id := p.journal(sc)
	sc.awaitOutput(ctx, key)
	hidden, _ := p.checkout(sc.rt).Hidden() // then nothing is hidden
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
		p.warnf("cannot read the journal: %v", err)
	}
	return lines
}

// hint names the command to try next for a service whose trouble is root's.
func hint(root, s *service) string {
	word := func(name string) string { return config.QuoteWords([]string{name}) }
	name, again := word(root.name()), "`kranz start "+word(s.name())+"`"
	switch cause := root.rec.Cause(); {
	case cause == nil && root.active() && s.active():
		return fmt.Sprintf("`kranz logs %s --follow` shows what it is doing, and `kranz health %s` what its probes see.", name, name)
	case cause == nil:
		return again + " starts it."
	case cause.Type == state.PortConflict:
		return fmt.Sprintf("`kranz ports %d` shows who holds the port. Free it or change it, then %s.", cause.Port, again)
	case cause.Type == state.PrerequisiteFailed:
		return fmt.Sprintf("`kranz logs %s` has its output. Fix it, then %s.", word(cause.Action), again)
	case cause.Type == state.OutOfMemory:
		return fmt.Sprintf("`kranz metrics %s` shows its memory. Raise limits.memory or use less, then %s.", name, again)
	case cause.Type == state.StartFailed:
		return "`kranz doctor` checks the project. Fix it, then " + again + "."
	case cause.Type == state.Lost:
		return again + " starts it again."
	}
	return fmt.Sprintf("`kranz logs %s --run %d` has its output. Fix it, then %s.", name, root.rec.RunNumber(), again)
}
