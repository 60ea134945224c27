package units

import (
	"context"
	"errors"

	"kranz/units/container"
	"kranz/units/fault"
)

// This file has the containers that outlive their runs, as they do when the user manager is killed.

// stopOrphans stops such containers of the selected services, which a stop has passed over for having no run.
func (p *Project) stopOrphans(ctx context.Context, selectors []string) error {
	state := p.State(nil)
	if all, _ := state.Containers(); len(all.Started) == 0 {
		return nil
	}
	_, chosen, err := p.WithWarn(fault.Discard).ObserveSelected(ctx, selectors)
	for _, s := range chosen {
		if !s.Active() {
			err = errors.Join(err, container.StopOrphan(ctx, state, s.Name(), p.Warn))
		}
	}
	return err
}
