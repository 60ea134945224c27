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
	// Afresh says that it has forgotten what it was told.
	Afresh bool
}

// News is what a subscriber has yet to hear of a checkout.
type News struct {
	Directory string
	// Runtime is "" if the checkout has none.
	Runtime string
	// Running is told once for each runtime.
	Running []Service
	// Incidents has the gravest first.
	Incidents []Incident
	// Ended says that the runtime of which the subscriber has heard is gone.
	Ended bool
	// Siblings are the worktrees that are up while this one is not. They are told once.
	Siblings []fault.Candidate
}

// Hear returns a subscriber's news, and takes it as told. It creates no runtime and loads no configuration.
func (sub Subscriber) Hear(ctx context.Context, p *Project) (*News, error) {
	obs, err := p.observeLive(ctx)
	if err != nil {
		return nil, err
	}
	home, err := live.FindHome()
	if err != nil {
		return nil, err
	}
	stored := home.Heard(sub.ID, p.Directory)
	heard := stored
	if sub.Afresh {
		heard = live.Heard{}
	}
	news := &News{Directory: p.Directory}
	if obs == nil {
		heard = news.addAbsence(heard)
	} else {
		heard = news.addRuntime(ctx, obs, heard)
	}
	if obs == nil && !heard.Briefed && !stored.Briefed {
		return news, nil
	}
	if err := home.SaveHeard(sub.ID, p.Directory, heard); err != nil {
		return nil, err // or the same news would come at every turn
	}
	return news, nil
}

// addAbsence is for a checkout that has no runtime. It returns what has then been heard.
func (n *News) addAbsence(heard live.Heard) live.Heard {
	n.Ended = heard.Briefed && heard.RuntimeID != ""
	if !heard.Briefed {
		n.Siblings = checkout.LiveSiblings(n.Directory)
	}
	return live.Heard{Briefed: heard.Briefed || len(n.Siblings) > 0}
}

// addRuntime returns what has then been heard.
func (n *News) addRuntime(ctx context.Context, obs *observation, heard live.Heard) live.Heard {
	n.Runtime = obs.Runtime.Name
	if heard.RuntimeID != obs.Runtime.ID {
		heard = live.Heard{RuntimeID: obs.Runtime.ID}
	}
	if !heard.Briefed {
		n.Running = obs.describe(plan.Filter(obs.Services, func(s *plan.Service) bool { return s.Active() || s.Record.OnDemandOpen }))
		heard.Briefed = len(n.Running) > 0
	}

	ctx, cancel := context.WithTimeout(ctx, newsReadTime)
	defer cancel()
	logs.AwaitRelay(ctx, obs.Runtime, obs.Services)
	finder := &incidentFinder{obs: obs, now: time.Now(), repeats: heard.Repeats}
	recently := finder.now.Add(-logs.ErrorWindow)
	services := map[string]live.HeardService{}
	for _, s := range obs.Services {
		followed := cmp.Or(heard.Services[s.Name()], live.HeardService{Crash: recently, Error: recently})
		if incident := finder.find(ctx, s, &followed); incident != nil {
			n.Incidents = append(n.Incidents, *incident)
		}
		services[s.Name()] = followed
	}
	slices.SortStableFunc(n.Incidents, func(a, b Incident) int { return cmp.Compare(b.severity, a.severity) })
	heard.Services = services
	heard.Repeats = finder.repeats
	return heard
}
