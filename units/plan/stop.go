package plan

import (
	"slices"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/record"
)

// planStop plans a stop or a restart.
func (snap *Snapshot) planStop(p *Plan, r Request) error {
	chosen, err := snap.Select(r.Selectors)
	if err != nil {
		return err
	}
	for _, s := range chosen {
		if !s.CanStop() && slices.Contains(r.Selectors, s.Name()) {
			return fault.New(fault.ServiceUnavailable, "%s cannot be stopped: it has no stop command", s.Name()).
				WithHint("Stop it by its own means, or give it a %s.", snap.stopCommandKey(s))
		}
	}
	graph := snap.StopGraph()
	targets := chosen
	if !r.NoDeps {
		dependents := snap.Named(graph.WithDependents(Names(chosen)...))
		targets = snap.union(chosen, Filter(dependents, (*Service).Active))
	}
	p.Stop = Filter(targets, (*Service).CanStop)
	waves := graph.Waves(Names(p.Stop))
	slices.Reverse(waves)
	p.addWaves(waves)

	if r.Verb == Restart {
		p.Await = Filter(p.Stop, (*Service).CanStart)
		again := setOf(p.Await)
		p.Start = Filter(snap.WithDependencies(p.Await, r.NoDeps), func(s *Service) bool { return again[s] || snap.Startable(s, false) })
		p.addWaves(snap.StartGraph().Waves(Names(Filter(p.Start, again.lacks))))
	}
	p.Targets = Names(snap.union(p.Stop, p.Start))
	return nil
}

// StartAgain returns what the restart that an operation carries out is to start, now
// that its stops are done. Stop and start are the names in the plan that it was given.
func (snap *Snapshot) StartAgain(operation string, stop, start []string) []*Service {
	return Filter(snap.Named(start), func(s *Service) bool {
		stopped := slices.Contains(stop, s.Name())
		switch r := s.Record; {
		case r.RestartOperation == operation:
			return s.CanStart()
		case stopped && snap.Records[s.Key()] != nil && !r.Restored:
			return false // a later stop or restart has taken the service over
		default:
			return snap.Startable(s, stopped) && !r.Live()
		}
	})
}

// stopCommandKey returns the key of a detached service's stop command in the format of its file.
func (snap *Snapshot) stopCommandKey(s *Service) string {
	for _, source := range snap.Project.Sources {
		if source.ID == s.Configured.SourceID && source.Format == config.ProcessCompose {
			return "shutdown.command"
		}
	}
	return "lifecycle.stop"
}

// Undo returns those of some started services that are still to be stopped. Shared says that the runtime
// must stay: it was not created for them, or something else that a down would end runs there.
func (snap *Snapshot) Undo(started []string, createdRuntime bool) (stop []string, shared bool) {
	shared = !createdRuntime
	for _, s := range Filter(snap.Services, (*Service).InUse) {
		// It was started only because a connection has woken a service that needs it.
		neededOnDemand := s.Record.Run != nil && s.Record.Run.StartReason == record.Demanded && !s.Record.OnDemandOpen
		switch {
		case !s.EndsWithRuntime():
		case slices.Contains(started, s.Name()), neededOnDemand && createdRuntime:
			stop = append(stop, s.Name())
		default:
			shared = true
		}
	}
	for _, r := range snap.Records {
		if r.Target.Kind == record.ActionKind && r.Live() && r.Run.StartReason == record.Invoked {
			shared = true
		}
	}
	return stop, shared
}
