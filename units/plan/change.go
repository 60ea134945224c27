package plan

import (
	"maps"
	"slices"

	"kranz/units/fault"
	"kranz/units/record"
)

// This file says what has changed since a service was started, and what a start does about that.

const definitionChanged = "its definition has changed"

// whyOutdated says what a restart would change about a service that is active, or is "".
func (snap *Snapshot) whyOutdated(s *Service) string {
	if !s.Record.Active() || s.Record.Debugging() {
		return "" // the end of the debugging restarts it
	}
	var variables []string
	if s.Configured.Context.Environment.Commands() != nil {
		variables = snap.Lookup.ChangedByEnvCommand(s.Key())
		variables = slices.DeleteFunc(variables, func(name string) bool { return !s.Configured.RestartsFor(name) })
	}
	if s.Record.Fingerprint != snap.Fingerprints[s.Name()] {
		if launched := snap.Lookup.Launched(s.Key()); launched != nil {
			variables = append(variables, ChangedKeys(launched.Variables, s.Configured.Variables)...)
		}
		if len(variables) == 0 || s.Record.OwnDigest != s.Configured.OwnDigest {
			return definitionChanged
		}
		if snap.Lookup.HasNewerFiles(s.Record) {
			return "" // it is the configuration that is old, and only a reload can tell more
		}
	}
	if r := s.Record; r.State == record.Running && r.DirIdentity != "" && !r.Rules.Detached && snap.Lookup.LeftBehind(s.Configured, r) {
		return "a new directory has replaced the one that it runs in"
	}
	return haveChanged(variables)
}

// ChangedKeys returns, sorted, the keys that only one of two maps has, or whose values differ.
func ChangedKeys(then, now map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, then)
	maps.Copy(all, now)
	maps.DeleteFunc(all, func(key, _ string) bool { return then[key] == now[key] })
	return slices.Sorted(maps.Keys(all))
}

// haveChanged says that some variables or files have, and is "" for none.
func haveChanged(names []string) string {
	switch names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) {
	case 0:
		return ""
	case 1:
		return names[0] + " has changed"
	}
	return fault.List(names) + " have changed"
}

// Change is why a plan restarts a service, or runs a task again.
type Change struct {
	Service string `json:"service"`
	Reason  string `json:"reason"`
}

// changedAmong returns the targets of an up that it restarts or runs again, and notes why.
func (snap *Snapshot) changedAmong(p *Plan, targets []*Service) []*Service {
	return Filter(targets, func(s *Service) bool {
		reason := snap.WhyDue(s)
		if s.Outdated != nil && restartable(s) {
			reason = s.Outdated.Reason
		}
		if reason != "" {
			p.Changes = append(p.Changes, Change{s.Name(), reason})
		}
		return reason != ""
	})
}

func restartable(s *Service) bool {
	return s.Active() && s.CanStart() && s.CanStop() && !s.Record.Debugging()
}

// addRestarts has a start also restart some services, or run them again, in the order
// of a restart: their running dependents stop first, and start again after them.
func (snap *Snapshot) addRestarts(p *Plan, changed []*Service, noDeps bool) {
	if len(changed) > 0 && !noDeps {
		changed = snap.Named(snap.StopGraph().WithDependents(Names(changed)...))
	}
	running := Filter(changed, restartable)
	if len(running) == 0 {
		return
	}
	needed := Filter(snap.WithDependencies(running, noDeps), func(s *Service) bool { return snap.Startable(s, false) })
	p.Start = snap.union(p.Start, running, needed)
	p.Await = snap.union(p.Await, running)
	// As in a restart, a finished task is among the stops, so that the operation knows that it is to run again.
	// So is a dependent that has ended, if its watch could otherwise revive it ahead of what it depends on.
	p.Stop = snap.union(running, Filter(p.Start, func(s *Service) bool {
		revivable := s.Configured.Watch != nil && s.Record.Run != nil && slices.Contains(changed, s)
		return s.Record.Phase() == record.PhaseCompleted || revivable
	}))
}
