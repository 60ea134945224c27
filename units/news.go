package units

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/logs"
	"kranz/units/plan"
)

// newsReadTime bounds the reading of output for one piece of news. Incidents found later have no Quote.
const newsReadTime = time.Second

// Subscriber is someone who is told each thing once, such as one session of a coding agent.
type Subscriber struct {
	ID string
	// Forgot says that it has forgotten what it was told.
	Forgot bool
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
	// Ended says that the runtime of which the subscriber has been told is gone.
	Ended bool
	// Siblings are the worktrees that are up while this one is not. They are told once.
	Siblings []fault.Candidate
}

// TakeNews returns a subscriber's news, and takes it as told. It creates no runtime and loads no configuration.
func (sub Subscriber) TakeNews(ctx context.Context, p *Project) (*News, error) {
	obs, err := p.observeLive(ctx)
	if err != nil {
		return nil, err
	}
	home, err := live.FindHome()
	if err != nil {
		return nil, err
	}
	stored := home.Notified(sub.ID, p.Directory)
	notified := stored
	if sub.Forgot {
		notified = live.Notified{}
	}
	news := &News{Directory: p.Directory}
	if obs == nil {
		notified = news.addAbsence(notified)
	} else {
		notified = news.addRuntime(ctx, obs, notified)
	}
	if obs == nil && !notified.Briefed && !stored.Briefed {
		return news, nil
	}
	if err := home.SaveNotified(sub.ID, p.Directory, notified); err != nil {
		return nil, err // or the same news would come at every turn
	}
	return news, nil
}

// addAbsence is for a checkout that has no runtime. It returns what has then been told.
func (n *News) addAbsence(notified live.Notified) live.Notified {
	n.Ended = notified.Briefed && notified.RuntimeID != ""
	if !notified.Briefed {
		n.Siblings = checkout.LiveSiblings(n.Directory)
	}
	return live.Notified{Briefed: notified.Briefed || len(n.Siblings) > 0}
}

// addRuntime returns what has then been told.
func (n *News) addRuntime(ctx context.Context, obs *observation, notified live.Notified) live.Notified {
	n.Runtime = obs.Runtime.Name
	if notified.RuntimeID != obs.Runtime.ID {
		notified = live.Notified{RuntimeID: obs.Runtime.ID}
	}
	if !notified.Briefed {
		n.Running = obs.describe(plan.Filter(obs.Services, func(s *plan.Service) bool { return s.Active() || s.Record.OnDemandOpen }))
		notified.Briefed = len(n.Running) > 0
	}

	ctx, cancel := context.WithTimeout(ctx, newsReadTime)
	defer cancel()
	logs.AwaitRelay(ctx, obs.Runtime, obs.Services)
	finder := &incidentFinder{obs: obs, now: time.Now(), repeats: notified.Repeats}
	recently := finder.now.Add(-logs.ErrorWindow)
	services := map[string]live.NotifiedService{}
	for _, s := range obs.Services {
		followed := cmp.Or(notified.Services[s.Name()], live.NotifiedService{Crash: recently, Error: recently})
		if incident := finder.find(ctx, s, &followed); incident != nil {
			n.Incidents = append(n.Incidents, *incident)
		}
		services[s.Name()] = followed
	}
	slices.SortStableFunc(n.Incidents, func(a, b Incident) int { return cmp.Compare(b.severity, a.severity) })
	notified.Services = services
	notified.Repeats = finder.repeats
	return notified
}
