package report

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kranz/dbusclient"
	"kranz/translate/load"
	"kranz/units/assess"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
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
	// Running is told once for each runtime.
	Running []Service
	// Incidents has the gravest first.
	Incidents []assess.Incident
	// Ended says that the runtime of which the subscriber was told is gone.
	Ended bool
	// Down is told once of a project that kranz runs and that is not up, with the Siblings: its worktrees that are.
	Down     bool
	Siblings []fault.Candidate
}

// News returns a subscriber's news, and takes it as told. It creates no runtime and loads no configuration.
func (p Reporter) News(ctx context.Context, q NewsQuery) (*News, error) {
	obs, err := p.ObserveLive(ctx)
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
	nothingToRemember := obs == nil && !told.Briefed && !stored.Briefed
	if err != nil || nothingToRemember {
		return news, err
	}
	if obs != nil && obs.Runtime.CheckRoom() != nil {
		return news, nil // that is worth telling at every turn
	}
	// Unsaved, the same news would come at every turn.
	return news, home.SaveNotified(q.Subscriber, p.Directory, told)
}

// addAbsence is for a checkout that has no runtime. It returns what has then been told.
func (n *News) addAbsence(p Reporter, told live.Notified) live.Notified {
	n.Ended = told.Briefed && told.RuntimeID != ""
	if !told.Briefed {
		n.Siblings = checkout.LiveSiblings(n.Directory)
		n.Down = len(n.Siblings) > 0 || p.usesKranz()
	}
	return live.Notified{Briefed: told.Briefed || n.Down}
}

// usesKranz tells a project that kranz runs from one that only has another tool's file, such as a Procfile.
func (p Reporter) usesKranz() bool {
	root, _ := load.RootFile(p.Directory)
	return strings.HasPrefix(filepath.Base(root), "kranz.") || p.Profile().RuntimeID != ""
}

// addRuntime returns what has then been told.
func (n *News) addRuntime(ctx context.Context, obs *Observation, told live.Notified, q NewsQuery) (live.Notified, error) {
	if told.RuntimeID != obs.Runtime.ID {
		told = live.Notified{RuntimeID: obs.Runtime.ID}
	}
	obs, reloading, err := obs.afterReloads(ctx, obs.Services, q.Wait)
	if err != nil {
		return told, err
	}
	if !told.Briefed && !q.Final {
		n.Running = obs.Describe(plan.Filter(obs.Services, (*plan.Service).InUse))
		told.Briefed = len(n.Running) > 0
	}
	services := map[string]assess.Told{}
	for _, s := range obs.Services {
		services[s.Name()] = told.Services[s.Name()]
		if slices.Contains(reloading, s.Name()) {
			continue // it is told of next time
		}
		a := obs.Assess(s)
		update := told.Services[s.Name()].Update(a, q.Final)
		services[s.Name()] = update.Told
		if update.IsNews {
			n.Incidents = append(n.Incidents, obs.incident(ctx, s, a, update.NewError))
		}
	}
	slices.SortStableFunc(n.Incidents, func(a, b assess.Incident) int { return cmp.Compare(b.Severity, a.Severity) })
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
			n.Incidents = slices.Insert(n.Incidents, 0, assess.Incident{Service: finding.Subject, Summary: finding.Summary})
		}
		subjects = append(subjects, finding.Subject)
	}
	return subjects
}

// incident gathers what there is to quote of a service, and masks the result. NewError is as in assess.Update.
func (obs *Observation) incident(ctx context.Context, s *plan.Service, a assess.Assessment, newError int) assess.Incident {
	facts := assess.IncidentFacts{NewError: newError, ProbeError: obs.health(s).Problem()}
	if assess.EndedBadly(s.Record, a, time.Now()) {
		for _, run := range slices.Backward(obs.Logs().RunsOf(s.Record.Target)) {
			if run.Cause != nil {
				end := obs.Logs().Ending(ctx, s, s.Key(), run.Number)
				facts.BadRun = &assess.Crash{Message: run.Cause.Message, Error: end.FatalError(run.FinishedAt).Headline(), LastLines: end.Lines}
				break
			}
		}
	}
	i := assess.IncidentOf(s, a, facts)
	i.Summary = obs.Project.Mask(i.Summary)
	i.Quote = obs.Project.Mask(i.Quote)
	return i
}
