package assess

import (
	"slices"

	"kranz/translate/config"
	"kranz/units/plan"
	"kranz/units/record"
)

// Chain leads from a service to the root of its trouble: through the dependencies that
// have blocked it or that it waits for, and on to one that has gone down while it runs.
func Chain(snap *plan.Snapshot, s *plan.Service) []*plan.Service {
	chain := snap.Chain(s)
	last := chain[len(chain)-1]
	if dependency := brokenDependency(snap, last); dependency != nil && last.Record.Live() {
		chain = append(chain, snap.Chain(dependency)...)
	}
	return chain
}

// brokenDependency returns a dependency of a running service, direct or not, that
// no longer meets its condition, or nil. One that is only being restarted does not count.
func brokenDependency(snap *plan.Snapshot, s *plan.Service) *plan.Service {
	seen := map[*plan.Service]bool{s: true}
	for queue := []*plan.Service{s}; len(queue) > 0; queue = queue[1:] {
		for _, d := range queue[0].InForce.DependsOn {
			dependency := snap.Service(d.Service)
			if dependency == nil || seen[dependency] {
				continue
			}
			seen[dependency] = true
			queue = append(queue, dependency)
			r := dependency.Record
			// A task that has done its work may be stopped or run again with no harm to its dependents.
			if dependency.InForce.MeantToEnd() && (r.State != record.Failed || d.Condition == config.Completed) {
				continue
			}
			if severityOf(r) > Fine || r.Phase() == record.PhaseStopped {
				return dependency
			}
		}
	}
	return nil
}

// blockedBy returns the services whose start has failed because of another.
func blockedBy(snap *plan.Snapshot, root *plan.Service) []*plan.Service {
	return plan.Filter(snap.Services, func(s *plan.Service) bool {
		chain := snap.Chain(s)
		return s != root && s.Record.Phase() == record.PhaseBlocked && chain[len(chain)-1] == root
	})
}

// EndedAfterDependent returns a dependent that began while a service which declares
// nothing was still on its way to a good end, or nil. Such a service is probably a task.
func EndedAfterDependent(snap *plan.Snapshot, s *plan.Service) *plan.Service {
	r := s.Record
	if r.State != record.Exited || r.Rules.ReadyBy != record.ByQuiet || r.Rules.MeantToEnd || !r.WasReady() {
		return nil
	}
	for _, other := range snap.Services {
		run := other.Record.Run
		waits := slices.Contains(other.InForce.DependsOn, config.Dependency{Service: s.Name(), Condition: config.Healthy})
		if waits && run != nil && run.StartedAt.After(r.Run.StartedAt) && run.StartedAt.Before(r.Run.FinishedAt) {
			return other
		}
	}
	return nil
}
