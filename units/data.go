package units

import (
	"context"
	"errors"
	"slices"

	"kranz/units/container"
	"kranz/units/fault"
	"kranz/units/linux/datadir"
	"kranz/units/plan"
)

// DataToDelete names the services whose data DeleteData would delete after a down. It fails if that would be refused.
func (p *Project) DataToDelete(ctx context.Context) ([]string, error) {
	names, err := datadir.List(p.Directory)
	if errors.Is(err, datadir.ErrLink) {
		return nil, fault.New(fault.InvalidArguments, "%v", err).WithHint("Run `kranz down`, and delete the data by hand.")
	}
	// A runtime that cannot be read can still be taken down by force.
	if obs, _ := p.ObserveLive(ctx); obs != nil {
		outlasting := plan.Names(plan.Filter(obs.Services, func(s *plan.Service) bool { return s.InForce.HoldsData && !s.EndsWithRuntime() }))
		if len(outlasting) > 0 {
			return nil, fault.New(fault.ServiceUnavailable, "a down does not stop %s, whose data is in use", fault.List(outlasting)).
				WithHint("Run %v first.", fault.Try(fault.Stop, outlasting...))
		}
	}
	containers, _ := p.State(nil).Containers() // unreadable history is no history
	for name := range containers.Generations {
		names = append(names, name)
	}
	// A start that has failed may have left a volume too.
	if len(containers.Generations) == 0 && len(containers.Projects) > 0 {
		names = append(names, "its containers")
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// DeleteData deletes the data directories, containers and volumes of a checkout that has no runtime.
func (p *Project) DeleteData(ctx context.Context) error {
	e, _, err := p.Find(ctx)
	if err != nil {
		return err
	}
	if e != nil {
		return fault.New(fault.RuntimeConflict, "the project has been started again, so its data is kept")
	}
	if err := container.DeleteProjects(ctx, p.Store(), p.Directory); err != nil {
		return fault.New(fault.OperationFailed, "cannot delete the containers and their volumes: %v", err)
	}
	if err := datadir.Remove(p.Directory); err != nil {
		return fault.New(fault.OperationFailed, "cannot delete all the data: %v", err).WithHint("Delete what is left by hand.")
	}
	return nil
}
