package plan

import (
	"slices"

	"kranz/translate/config"
	"kranz/units/record"
)

// Chain follows failed and awaited dependencies from a service to where the trouble is.
func (snap *Snapshot) Chain(s *Service) []*Service {
	var chain []*Service
	for s != nil && !slices.Contains(chain, s) {
		chain = append(chain, s)
		switch r := s.Record; {
		case r.Pending():
			s = snap.byName[r.Request.Waiting]
		case r.Cause() != nil:
			s = snap.byName[r.Cause().Dependency]
		}
	}
	return chain
}

// BrokenDependency returns a dependency of a running service, direct or not, that
// no longer meets its condition, or nil. One that is only being restarted does not count.
func (snap *Snapshot) BrokenDependency(s *Service) *Service {
	seen := set{s: true}
	for queue := []*Service{s}; len(queue) > 0; queue = queue[1:] {
		for _, d := range queue[0].InForce.DependsOn {
			dependency := snap.byName[d.Service]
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
			if r.Gravity() > 0 || r.Phase() == record.PhaseStopped {
				return dependency
			}
		}
	}
	return nil
}

// BlockedBy returns the services whose start has failed because of another.
func (snap *Snapshot) BlockedBy(root *Service) []*Service {
	return Filter(snap.Services, func(s *Service) bool {
		chain := snap.Chain(s)
		return s != root && s.Record.Phase() == record.PhaseBlocked && chain[len(chain)-1] == root
	})
}

// EndedAfterDependent returns a dependent that began while a service which declares
// nothing was still on its way to a good end, or nil. Such a service is probably a task.
func (snap *Snapshot) EndedAfterDependent(s *Service) *Service {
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
