package plan

import (
	"fmt"
	"slices"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/record"
)

func (snap *Snapshot) planStart(p *Plan, r Request) error {
	chosen, err := snap.Select(r.Selectors)
	if err != nil {
		return err
	}
	if len(r.Selectors) == 0 {
		chosen = Filter(chosen, func(s *Service) bool {
			// An up restarts a disabled service too, if that runs by an old definition.
			needsRestart := s.Outdated != nil && r.Verb == Up && !r.NoRestart
			return !s.Removed() && (!s.Configured.Disabled || needsRestart)
		})
	}
	for _, s := range chosen {
		if !s.CanStart() && !s.Active() && slices.Contains(r.Selectors, s.Name()) {
			return fault.New(fault.ServiceUnavailable, "%s is only observed: it has no start command", s.Name()).
				WithHint("Start it by its own means, or give it a lifecycle.start.")
		}
	}
	// Up only opens the port of an on_demand service, unless another needs the service now.
	now := Filter(chosen, func(s *Service) bool { return r.Verb == Start || s.Configured.OnDemand == nil })
	needed := snap.WithDependencies(now, r.NoDeps)
	isChosen := setOf(chosen)
	p.Start = Filter(needed, func(s *Service) bool { return snap.Startable(s, r.Verb == Start && isChosen[s]) })
	p.Await = snap.union(Filter(chosen, (*Service).CanStart), snap.ungatedDependencies(p.Start, chosen, r.NoDeps))
	targets := snap.union(chosen, needed)
	if !r.NoRestart {
		changed := Filter(p.Start, func(s *Service) bool { return s.Configured.Tracking != nil && (r.Verb == Up || isChosen[s]) })
		if r.Verb == Up {
			changed = snap.union(changed, snap.changedAmong(p, targets))
		}
		snap.addRestarts(p, changed, r.NoDeps)
		targets = snap.union(targets, p.Start)
	}
	if r.Verb == Up {
		p.Idle = Filter(targets, func(s *Service) bool {
			return s.Configured.OnDemand != nil && !s.Active() && !slices.Contains(p.Start, s)
		})
	}
	p.IncludeDependencies = !r.NoDeps
	p.Targets = Names(targets)
	p.addWaves(snap.StartGraph().Waves(p.Targets))
	return nil
}

// ungatedDependencies returns what is coming up for a chosen service that will not wait for it, since that runs
// already or has completed. Nothing else would wait for them. It leaves out any that need only start or end.
func (snap *Snapshot) ungatedDependencies(start, chosen []*Service, noDeps bool) []*Service {
	starting := setOf(start)
	ungated := Filter(chosen, func(s *Service) bool { return s.Active() || s.Record.Phase() == record.PhaseCompleted && !starting[s] })
	needed := snap.WithDependencies(ungated, noDeps)
	mustBeReady := map[string]bool{}
	for _, s := range needed {
		for _, d := range s.Configured.DependsOn {
			mustBeReady[d.Service] = mustBeReady[d.Service] || d.Condition != config.Started && d.Condition != config.Completed
		}
	}
	return Filter(needed, func(s *Service) bool { return mustBeReady[s.Name()] && (starting[s] || s.onItsWayUp()) })
}

func (s *Service) onItsWayUp() bool {
	return s.Record.Coming() || s.Record.Phase() == record.PhaseStarting
}

// WithDependencies returns some services and, unless noDeps is set, all that they depend on.
func (snap *Snapshot) WithDependencies(services []*Service, noDeps bool) []*Service {
	if noDeps {
		return services
	}
	return snap.Named(snap.StartGraph().WithDependencies(Names(services)...))
}

// Startable reports whether a start has anything to do for a service. One that
// has completed is run again only when it is asked for, is due, or is
// needed for a readiness that it no longer has.
func (snap *Snapshot) Startable(s *Service, askedFor bool) bool {
	r := s.Record
	switch {
	case !s.CanStart(), r.RestartOperation != "", r.Phase() == record.PhaseStarting:
		return false
	case r.Phase() == record.PhaseCompleted:
		return askedFor || snap.WhyDue(s) != "" || s.Configured.Readiness != nil
	}
	return !r.Pending() && (!r.Live() || r.Phase() == record.PhaseStopping)
}

// reasonsToConfirm returns why a start of s, with the prerequisites that it would run, needs approval.
func (snap *Snapshot) reasonsToConfirm(s *Service) []string {
	var reasons []string
	if s.Configured.Lifecycle.Start.Confirm {
		reasons = append(reasons, "starting "+s.Name()+" needs approval")
	}
	for _, entry := range s.Configured.BeforeStart {
		a := snap.Project.Action(entry.Action)
		invocation, _ := a.Render(entry.Params) // the loader has checked both
		if invocation.Confirm == nil || snap.PrerequisiteDone(entry, record.DefineAction(a, invocation)) {
			continue
		}
		for _, reason := range invocation.Confirm {
			reasons = append(reasons, fmt.Sprintf("%s first runs %s: %s", s.Name(), a.ID(), reason))
		}
	}
	return reasons
}

// PrerequisiteDone reports whether a before_start entry need not run again.
func (snap *Snapshot) PrerequisiteDone(entry config.Prerequisite, d record.Definition) bool {
	return !entry.Always && snap.Lookup != nil && snap.Lookup.Done(d.Fingerprint)
}

// Launch is how one service is started.
type Launch struct {
	*Service
	Order translate.Ordering
	// Gates are what its launcher must wait for, and First names the first of those that start with it.
	Gates []record.Gate
	First string
}

// Launches returns how to start some services together.
func (snap *Snapshot) Launches(services []*Service) []Launch {
	graph := snap.StartGraph()
	starting := setOf(services)
	return lists.Map(services, func(s *Service) Launch {
		l := Launch{Service: s, Order: graph.Ordering(s.Name())}
		snap.addGates(&l, starting)
		return l
	})
}

// addGates also looks past a dependency that is not started, such as a migration that has
// completed. That waits for nothing, so the service takes over its gates on whatever is coming up.
func (snap *Snapshot) addGates(l *Launch, starting set) {
	seen := set{l.Service: true}
	direct := len(l.Configured.DependsOn)
	queue := slices.Clone(l.Configured.DependsOn)
	for i := 0; i < len(queue); i++ {
		dependency := snap.byName[queue[i].Service]
		if seen[dependency] {
			continue
		}
		seen[dependency] = true
		gate := record.Gate{Dependency: queue[i], Key: dependency.Key(), Observed: dependency.InForce.Lifecycle.Start == nil}
		if starting[dependency] {
			gate.Key = translate.ServiceKey(dependency.Name())
			if l.First == "" {
				l.First = dependency.Name()
			}
		} else {
			queue = append(queue, dependency.Configured.DependsOn...)
		}
		if dependency.recalled && !starting[dependency] {
			continue // a launcher would find no record of its success
		}
		if i < direct || starting[dependency] || dependency.onItsWayUp() {
			l.Gates = append(l.Gates, gate)
		}
	}
}
