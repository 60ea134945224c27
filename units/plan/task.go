package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/lists"
	"kranz/units/record"
)

// Disk answers what a plan needs to know of the checkout's files and its history.
type Disk interface {
	// LastRun returns a service's latest run in any runtime of the checkout, or nil.
	LastRun(key string) *record.Run
	// HasData reports whether the data of a service that holds some is still there.
	HasData(s *config.Service) bool
	HasDirectory(path string) bool
	Task(s *config.Service) TaskFacts
}

// TaskFacts set a task's last run beside the present.
type TaskFacts struct {
	// Then is the zero value if nothing is known of that run.
	Then, Now record.Basis
	// Missing are the outputs that do not exist.
	Missing []string
}

// WhyDue is the one rule by which a completed task runs again: its own definition, its
// inputs or the data that it depends on are not those of its last run, or an output is
// missing. No variable is a reason, since a seed overwrites what the user has made since.
// It returns the reason, or "".
func (f TaskFacts) WhyDue() string {
	if f.Then.Definition != f.Now.Definition {
		return definitionChanged
	}
	for _, name := range slices.Sorted(maps.Keys(f.Now.Data)) {
		if then, known := f.Then.Data[name]; !known || then != f.Now.Data[name] {
			return "the data of " + name + " is new"
		}
	}
	if changed := ChangedKeys(f.Then.Inputs, f.Now.Inputs); changed != nil {
		return haveChanged(changed)
	}
	if f.Missing != nil {
		return "its output " + f.Missing[0] + " is missing"
	}
	return ""
}

// WhyDue says why a service that has completed is to run again, or is "".
func (snap *Snapshot) WhyDue(s *Service) string {
	if s.Record.Phase() != record.PhaseCompleted {
		return ""
	}
	facts := snap.taskFacts(s)
	if reason := facts.WhyDue(); reason != "" || len(facts.Now.Inputs) == 0 {
		return reason
	}
	// A plan is made before any task runs, so it must foresee what one does to the inputs of the next.
	for _, maker := range snap.WithDependencies([]*Service{s}, false) {
		if maker != s && snap.makesAny(maker, facts.Now.Inputs) && (maker.Record.Phase() != record.PhaseCompleted || snap.WhyDue(maker) != "") {
			return maker.Name() + " makes its inputs anew"
		}
	}
	return ""
}

// taskFacts goes by the record alone for a task that has no inputs and needs no data.
func (snap *Snapshot) taskFacts(s *Service) TaskFacts {
	if snap.Disk != nil && (s.Configured.Tracking != nil || s.Configured.DataDirs != nil) {
		return snap.Disk.Task(s.Configured)
	}
	// A record that was rebuilt from history has no digest.
	return TaskFacts{Then: record.Basis{Definition: cmp.Or(s.Record.OwnDigest, s.Configured.OwnDigest)}, Now: record.Basis{Definition: s.Configured.OwnDigest}}
}

// makesAny reports whether one of some paths from the checkout is among a task's outputs, or inside one.
func (snap *Snapshot) makesAny(maker *Service, paths map[string]string) bool {
	for _, output := range maker.Configured.OutputPaths() {
		inside := config.RelativePath(snap.Project.Directory, output) + "/"
		for path := range paths {
			if strings.HasPrefix(path+"/", inside) {
				return true
			}
		}
	}
	return false
}

// recallSuccess has a task with inputs count as completed if its last run, in an earlier runtime, ended well.
func (snap *Snapshot) recallSuccess(s *Service) {
	if snap.Disk == nil || s.Configured.Tracking == nil || s.Record.State != record.Stopped || s.Record.RestartDue() {
		return
	}
	if run := snap.Disk.LastRun(s.Key()); run != nil && run.Completed {
		// It gets no availability rules, since exit_on_end is about a run in this runtime.
		s.Record = record.Restore(record.Definition{Target: s.Record.Target, Rules: record.Rules{ReadyBy: record.ByExit, MeantToEnd: true}}, "", run, "")
		s.Record.Restored = false
		s.recalled = true
	}
}

// markStale finds the running services whose definitions are in force, and which need a restart all the same.
func (snap *Snapshot) markStale() {
	mark := func(s *Service, reason string) {
		if s.Outdated == nil && s.Record.State == record.Running && !s.InForce.MeantToEnd() && !s.Record.Debugging() {
			s.Outdated = &Outdated{ServiceID: s.Configured.ID, Name: s.Name(), Kind: Stale, Reason: reason}
		}
	}
	for _, s := range snap.Services {
		if snap.Disk != nil && s.Configured.HoldsData && s.Record.Live() && !snap.Disk.HasData(s.Configured) {
			mark(s, "its data is gone")
		}
		if s.Configured.Tracking == nil || s.recalled || s.Record.Phase() != record.PhaseCompleted {
			continue
		}
		for _, dependent := range snap.Named(snap.graph(awaitedToTheEnd).WithDependents(s.Name())) {
			if dependent.Record.Live() && dependent.Record.Run.StartedAt.Before(s.Record.Run.FinishedAt) {
				mark(dependent, s.Name()+" has run since it started")
			}
		}
	}
}

// awaitedToTheEnd leaves out the dependencies that need only have started, and so may end after the service has begun.
func awaitedToTheEnd(s *Service) []config.Dependency {
	return lists.Filter(s.InForce.DependsOn, func(d config.Dependency) bool { return d.Condition != config.Started })
}
