package units

import (
	"context"
	"slices"

	"kranz/units/plan"
	"kranz/units/record"
)

// Undo stops the services that an outcome started, except those that outlast a
// down. It ends the runtime if the outcome created it and nothing else runs there.
func (p *Project) Undo(ctx context.Context, outcome *Outcome) error {
	obs, err := p.observeLive(ctx)
	if obs == nil || obs.Runtime.ID != outcome.Session.ID {
		return err
	}
	var ours []string
	shared := !outcome.Created
	for _, s := range plan.Filter(obs.Services, (*plan.Service).Active) {
		// What the outcome has only restarted was running before it.
		if !slices.Contains(outcome.Started, s.Name()) || slices.Contains(outcome.Stopped, s.Name()) {
			shared = shared || s.EndsWithRuntime()
		} else if s.EndsWithRuntime() {
			ours = append(ours, s.Name())
		}
	}
	for _, r := range obs.Records {
		shared = shared || r.Target.Kind == record.ActionKind && r.Live() && r.Run.StartReason == record.Invoked
	}
	switch {
	case !shared:
		return p.Down(ctx, DownOptions{})
	case len(ours) > 0:
		_, err = p.Apply(ctx, Request{Verb: Stop, Selectors: ours, NoDeps: true, Confirmed: true})
	}
	return err
}
