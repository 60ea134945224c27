package units

import (
	"context"
	"slices"

	"kranz/units/state"
)

// Undo stops the services that an outcome started, except those that outlast a
// down. It ends the runtime if the outcome created it and nothing else runs there.
func (p *Project) Undo(ctx context.Context, outcome *Outcome) error {
	sc, err := p.lookLive(ctx)
	if sc == nil || sc.rt.ID != outcome.Session.ID {
		return err
	}
	var ours []string
	shared := !outcome.Created
	for _, s := range filter(sc.services, (*service).active) {
		if !slices.Contains(outcome.Started, s.name()) {
			shared = shared || !s.rec.Up || s.canStop() && s.inForce.StopOnExit
		} else if s.canStop() && (s.inForce.StopOnExit || !s.rec.Up) {
			ours = append(ours, s.name())
		}
	}
	for _, r := range sc.records {
		shared = shared || r.Target.Kind == state.ActionKind && r.Live() && r.Run.StartReason == state.Invoked
	}
	switch {
	case !shared:
		return p.Down(ctx, DownOptions{})
	case len(ours) > 0:
		_, err = p.Apply(ctx, Request{Operation: Stop, Selectors: ours, NoDeps: true, Confirmed: true})
	}
	return err
}
