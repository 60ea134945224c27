package units

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/load"
	"kranz/units/assess"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/words"
)

// NewsQuery names someone who is told each thing once, such as one session of a coding agent.
type NewsQuery struct {
	Subscriber string
	// Forgot says that it has forgotten what it was told.
	Forgot bool
	// Final says that it is about to stop work. It is then told only of what is broken, and of that once more.
	Final bool
	// Wait is how long to wait for a reload. One that takes longer is told of next time.
	Wait time.Duration
}

// News is what a subscriber has yet to be told of a checkout.
type News struct {
	Directory string
	// Runtime is "" if the checkout has none.
	Runtime string
	// Running is told once for each runtime.
	Running []Service
	// Incidents has the gravest first.
	Incidents []Incident
	// Ended says that the runtime of which the subscriber was told is gone.
	Ended bool
	// Down is told once of a project that kranz runs and that is not up, with the Siblings: its worktrees that are.
	Down     bool
	Siblings []fault.Candidate
}

// Incident is a new trouble of a service, or the end of its being down. Secrets are masked.
type Incident struct {
	Service string
	// Summary reads after the service's name.
	Summary string
	// Quote is one line of what the service printed or answered, if there is one.
	Quote string

	severity assess.Severity
}

// News returns a subscriber's news, and takes it as told. It creates no runtime and loads no configuration.
func (p *Project) News(ctx context.Context, q NewsQuery) (*News, error) {
	obs, err := p.observeLive(ctx)
	if err != nil {
		return nil, err
	}
	home, err := live.FindHome()
	if errors.Is(err, dbusclient.ErrNotRunning) {
		// There is nowhere to remember it, so it is told only to one that starts afresh.
		return &News{Directory: p.Directory, Down: q.Forgot && p.usesKranz()}, nil
	}
	if err != nil {
		return nil, err
	}
	stored := home.Notified(q.Subscriber, p.Directory)
	told := stored
	if q.Forgot {
		told = live.Notified{}
	}
	news := &News{Directory: p.Directory}
	switch {
	case obs != nil:
		told, err = news.addRuntime(ctx, obs, told, q)
	case !q.Final:
		told = news.addAbsence(p, told)
	}
	if err != nil || obs == nil && !told.Briefed && !stored.Briefed {
		return news, err
	}
	if obs != nil && obs.Runtime.CheckRoom() != nil {
		return news, nil // that is worth telling at every turn
	}
	// Unsaved, the same news would come at every turn.
	return news, home.SaveNotified(q.Subscriber, p.Directory, told)
}

// addAbsence is for a checkout that has no runtime. It returns what has then been told.
func (n *News) addAbsence(p *Project, told live.Notified) live.Notified {
	n.Ended = told.Briefed && told.RuntimeID != ""
	if !told.Briefed {
		n.Siblings = checkout.LiveSiblings(n.Directory)
		n.Down = len(n.Siblings) > 0 || p.usesKranz()
	}
	return live.Notified{Briefed: told.Briefed || n.Down}
}

// usesKranz tells a project that kranz runs from one that only has another tool's file, such as a Procfile.
func (p *Project) usesKranz() bool {
	root, _ := load.RootFile(p.Directory)
	return strings.HasPrefix(filepath.Base(root), "kranz.") || p.Profile().RuntimeID != ""
}

// addRuntime returns what has then been told.
func (n *News) addRuntime(ctx context.Context, obs *observation, told live.Notified, q NewsQuery) (live.Notified, error) {
	n.Runtime = obs.Runtime.Name
	if told.RuntimeID != obs.Runtime.ID {
		told = live.Notified{RuntimeID: obs.Runtime.ID}
	}
	obs, reloading, err := obs.afterReloads(ctx, obs.Services, q.Wait)
	if err != nil {
		return told, err
	}
	if !told.Briefed && !q.Final {
		n.Running = obs.describe(plan.Filter(obs.Services, (*plan.Service).InUse))
		told.Briefed = len(n.Running) > 0
	}
	services := map[string]live.NotifiedService{}
	for _, s := range obs.Services {
		before := told.Services[s.Name()]
		services[s.Name()] = before
		a := obs.assess(s)
		var troubles []string
		for _, name := range a.Troubles() {
			troubles = append(troubles, translate.Digest(name))
		}
		// While it is on its way somewhere, a trouble is neither over nor new.
		if slices.Contains(reloading, s.Name()) || a.Changing() && len(troubles) == 0 || q.Final && a.Code.Verdict != assess.Broken {
			continue
		}
		now := live.NotifiedService{Troubles: troubles, Reminded: before.Reminded, Down: a.Down()}
		known := before.Troubles
		if q.Final {
			known = before.Reminded
			now.Reminded = troubles
		}
		isNew := func(trouble string) bool { return !slices.Contains(known, trouble) }
		if at := slices.IndexFunc(troubles, isNew); at >= 0 || before.Down && len(before.Troubles) > 0 && a.Phase.Usable() {
			n.Incidents = append(n.Incidents, obs.incident(ctx, s, a, at-(len(troubles)-len(a.Code.Standing()))))
		}
		services[s.Name()] = now
	}
	slices.SortStableFunc(n.Incidents, func(a, b Incident) int { return cmp.Compare(b.severity, a.severity) })
	told.Services = services
	if !q.Final {
		told.Findings = n.addFindings(obs.findings(ctx), told.Findings)
	}
	return told, nil
}

// addFindings puts first each finding whose subject is new, and returns the subjects of all.
func (n *News) addFindings(findings []assess.Finding, known []string) (subjects []string) {
	for _, finding := range slices.Backward(findings) {
		if !slices.Contains(known, finding.Subject) {
			n.Incidents = slices.Insert(n.Incidents, 0, Incident{Service: finding.Subject, Summary: finding.Summary})
		}
		subjects = append(subjects, finding.Subject)
	}
	return subjects
}

// incident words how a service is doing. newError is the index of the error that is news, or negative.
func (obs *observation) incident(ctx context.Context, s *plan.Service, a assess.Assessment, newError int) Incident {
	i := Incident{Service: s.Name(), Summary: a.Sentence(), severity: a.Severity}
	errs := a.Code.Standing()
	switch run := obs.lastBadRun(s, a); {
	case newError >= 0 && a.Phase == record.PhaseReady:
		i.Summary = "is ready, and has printed an error"
		if count := errs[newError].Count; count > 1 {
			i.Summary = "is ready, and has printed " + words.Count(count, "error")
		}
		if word := a.Code.ErrorWord(); word != "" {
			i.Summary += " (" + word + ")"
		}
		i.Quote = errs[newError].Headline()
	case run != nil:
		if s.Record.Cause() == nil && !s.Record.Looping() {
			i.Summary = run.Cause.Message + " and was restarted"
		}
		end := obs.logs().Ending(ctx, s, s.Key(), run.Number)
		i.Quote = end.FatalError(run.FinishedAt).Headline()
		for _, line := range slices.Backward(end.Lines) {
			i.Quote = cmp.Or(i.Quote, strings.TrimSpace(line))
		}
	case len(errs) > 0:
		i.Quote = errs[max(newError, 0)].Headline()
	default:
		i.Quote = obs.health(s).Problem()
	}
	i.Summary = obs.Project.Mask(i.Summary)
	i.Quote = obs.Project.Mask(i.Quote)
	return i
}

// lastBadRun returns the run whose end is a service's trouble, or nil.
func (obs *observation) lastBadRun(s *plan.Service, a assess.Assessment) *record.Run {
	if r := s.Record; r.Cause() == nil && !r.Looping() && !r.CrashedLately(time.Now()) || !a.InTrouble() {
		return nil
	}
	for _, run := range slices.Backward(obs.logs().RunsOf(s.Record.Target)) {
		if run.Cause != nil {
			return &run
		}
	}
	return nil
}
