package units

import (
	"context"
	"errors"

	"kranz/units/container"
	"kranz/units/fault"
	"kranz/units/plan"
	"kranz/units/record"
)

// This file has the containers that outlive their runs, as they do when the user manager is killed.

// showSurvivors keeps a service whose container still runs from being called stopped.
func (obs *observation) showSurvivors(ctx context.Context, services []*plan.Service, described []Service) {
	state := obs.project.State(obs.engine)
	if all, _ := state.Containers(); len(all.Started) == 0 {
		return
	}
	for i, s := range services {
		if s.Active() {
			continue
		}
		c, err := container.Survivor(ctx, state, s.Name())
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

// stopSurvivors stops those of the selected services, which a stop has passed over for having no run.
func (p *Project) stopSurvivors(ctx context.Context, selectors []string) error {
	state := p.State(nil)
	if all, _ := state.Containers(); len(all.Started) == 0 {
		return nil
	}
	_, chosen, err := p.WithWarn(fault.Discard).observeSelected(ctx, selectors)
	for _, s := range chosen {
		if !s.Active() {
			err = errors.Join(err, container.StopSurvivor(ctx, state, s.Name(), p.Warn))
		}
	}
	return err
}
