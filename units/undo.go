package units

import (
	"context"
	"slices"

	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// Undo stops the services that an outcome started, except those that outlast a
// down. It ends the runtime if the outcome created it and nothing else runs there.
// Kill is as in Controls.
func (p *Project) Undo(ctx context.Context, outcome *Outcome, kill <-chan struct{}) error {
	obs, err := p.ObserveLive(ctx)
	if obs == nil || obs.Runtime.ID != outcome.Session.ID {
		return err
	}
	// A service that was restarted had been running before.
	services := slices.DeleteFunc(slices.Concat(outcome.Started, outcome.OnDemandOpened), func(name string) bool { return slices.Contains(outcome.Stopped, name) })
	return p.undo(ctx, obs, live.Started{Services: services, Runtime: outcome.Created}, kill)
}

func (p *Project) undo(ctx context.Context, obs *report.Observation, started live.Started, kill <-chan struct{}) error {
	ours, shared := obs.Undo(started.Services, started.Runtime)
	var err error
	switch {
	case !shared:
		err = p.Down(ctx, DownOptions{Kill: kill})
	case len(ours) > 0:
		_, err = p.Apply(ctx, plan.Request{Verb: plan.Stop, Selectors: ours, NoDeps: true, Confirmed: true, Reason: record.Automatic}, Controls{Kill: kill})
	}
	return err
}
