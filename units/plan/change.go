package plan

import (
	"maps"
	"slices"

	"kranz/units/fault"
	"kranz/units/record"
)

// This file says what has changed since a service was started, or since a task last ran.

const definitionChanged = "its definition has changed"

// whyOutdated says what a restart would change about a service that is active, or is "".
func (snap *Snapshot) whyOutdated(s *Service) string {
	if !s.Record.Active() || s.Record.Debugging() {
		return "" // the end of the debugging restarts it
	}
	var variables []string
	if s.Configured.Context.Environment.Commands() != nil {
		variables = ChangedKeys(snap.Lookup.Printed(s.Key()))
	}
	if s.Record.Fingerprint != snap.Fingerprints[s.Name()] {
		if launched := snap.Lookup.Launched(s.Key()); launched != nil {
			variables = append(variables, ChangedKeys(launched.Variables, s.Configured.Variables)...)
		}
		if len(variables) == 0 || s.Record.OwnDigest != s.Configured.OwnDigest {
			return definitionChanged
		}
	}
	if r := s.Record; r.State == record.Running && r.DirIdentity != "" && !r.Rules.Detached && snap.Lookup.LeftBehind(s.Configured, r) {
		return "a new directory has replaced the one that it runs in"
	}
	return haveChanged(variables)
}

// WhyDue says why a task that has completed is to run again, or is "". No variable is
// a reason, since a task such as a seed overwrites what the user has made since.
func (snap *Snapshot) WhyDue(s *Service) string {
	if s.Record.Phase() == record.PhaseCompleted && s.Record.OwnDigest != s.Configured.OwnDigest {
		return definitionChanged
	}
	return ""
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

// addChanges has a start also restart what has changed, in the order of a restart:
// the running dependents stop first, and start again once it is ready.
func (snap *Snapshot) addChanges(p *Plan, targets []*Service, noDeps bool) {
	restartable := func(s *Service) bool { return s.Active() && s.CanStart() && s.CanStop() && !s.Record.Debugging() }
	var changed []string
	for _, s := range targets {
		reason := snap.WhyDue(s)
		if s.Outdated != nil && restartable(s) {
			reason = s.Outdated.Reason
		}
		if reason != "" {
			changed = append(changed, s.Name())
			p.Changes = append(p.Changes, Change{s.Name(), reason})
		}
	}
	if changed == nil {
		return
	}
	if !noDeps {
		changed = snap.StopGraph().WithDependents(changed...)
	}
	p.Stop = Filter(snap.Named(changed), restartable)
	needed := Filter(snap.WithDependencies(p.Stop, noDeps), func(s *Service) bool { return snap.Startable(s, false) })
	p.Start = snap.union(p.Start, p.Stop, needed)
	p.Await = snap.union(p.Await, p.Stop)
}
