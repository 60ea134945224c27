package report

import (
	"context"

	"kranz/units/container"
	"kranz/units/plan"
	"kranz/units/record"
)

// showOrphans keeps a service whose container still runs from being called stopped.
func (obs *Observation) showOrphans(ctx context.Context, services []*plan.Service, described []Service) {
	state := obs.project.State(obs.Engine)
	if all, _ := state.Containers(); len(all.Started) == 0 {
		return
	}
	for i, s := range services {
		if s.Active() {
			continue
		}
		c, err := container.Orphan(ctx, state, s.Name())
		switch {
		case err != nil:
			obs.project.Warn.Printf("%s: %v", s.Name(), err)
		case c == nil:
			continue
		default:
			obs.project.Warn.Printf("the container %s has outlived the last run of %s; `kranz down` stops it, and a start restarts it", c.Name, s.Name())
		}
		if state := &described[i].State; state.Phase == record.PhaseStopped {
			state.Phase = record.PhaseUnknown
			state.Status = record.StatusUnknown
			described[i].Assessment.Phase = record.PhaseUnknown
		}
	}
}
