package plan

import (
	"slices"

	"kranz/translate/config"
	"kranz/units/fault"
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
