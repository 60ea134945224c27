package units

import (
	"context"
	"slices"

	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// Undo stops the services that an outcome started, except those that outlast a
// down. It ends the runtime if the outcome created it and nothing else runs there.
// Kill is as in Controls.
func (p *Project) Undo(ctx context.Context, outcome *Outcome, kill <-chan struct{}) error {
	obs, err := p.observeLive(ctx)
	if obs == nil || obs.Runtime.ID != outcome.Session.ID {
		return err
	}
	// A service that was restarted had been running before.
	services := slices.DeleteFunc(slices.Concat(outcome.Started, outcome.OnDemandOpened), func(name string) bool { return slices.Contains(outcome.Stopped, name) })
	return obs.undo(ctx, live.Started{Services: services, Runtime: outcome.Created}, kill)
}

func (obs *observation) undo(ctx context.Context, started live.Started, kill <-chan struct{}) error {
	ours, shared := obs.Undo(started.Services, started.Runtime)
	var err error
	switch {
	case !shared:
		err = obs.project.Down(ctx, DownOptions{Kill: kill})
	case len(ours) > 0:
		_, err = obs.project.Apply(ctx, plan.Request{Verb: plan.Stop, Selectors: ours, NoDeps: true, Confirmed: true, Reason: record.Automatic}, Controls{Kill: kill})
	}
	return err
}
