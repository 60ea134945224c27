package plan

import (
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/fault"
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
		case r.Cause() != nil && !snap.NoLongerBlocked(s):
			s = snap.byName[r.Cause().Dependency]
		}
	}
	return chain
}

// NoLongerBlocked reports whether the dependency that has blocked a service's start would admit it now.
func (snap *Snapshot) NoLongerBlocked(s *Service) bool {
	if s.Record.Phase() != record.PhaseBlocked {
		return false
	}
	blocker := snap.byName[s.Record.Cause().Dependency]
	if blocker == nil || !blocker.Record.Phase().Usable() {
		return false
	}
	gate := record.Gate{Dependency: config.Dependency{Condition: config.Healthy}}
	for _, d := range s.Configured.DependsOn {
		if d.Service == blocker.Name() {
			gate.Dependency = d
		}
	}
	return blocker.Record.Admits(gate) == record.Met
}

// MissingDirectory returns the directory that a service is to start in, as it is shown, if that does not exist.
func (snap *Snapshot) MissingDirectory(s *Service) string {
	if snap.Disk == nil || !s.CanStart() || snap.Disk.HasDirectory(s.Configured.Lifecycle.Start.Dir) {
		return ""
	}
	return snap.Project.Mask(config.RelativePath(snap.Project.Directory, s.Configured.Lifecycle.Start.Dir))
}

// CheckDirectories fails if a plan would stop a service that could not start again for want of its directory, or of
// that of a dependency. One that is among the outputs of a task that the plan runs will be there in time.
func (snap *Snapshot) CheckDirectories(p *Plan) error {
	needed := snap.WithDependencies(Filter(p.Start, (*Service).Active), false)
	for _, s := range Filter(p.Start, setOf(needed).has) {
		dir := snap.MissingDirectory(s)
		makesIt := func(task *Service) bool { return snap.makesDirectory(task, s.Configured.Lifecycle.Start.Dir) }
		if dir != "" && !slices.ContainsFunc(p.Start, makesIt) {
			return fault.New(fault.Directory, "%s could not start again: its directory %s does not exist", s.Name(), dir).
				WithHint("Nothing was stopped. Bring the directory back, and try again.")
		}
	}
	return nil
}

// makesDirectory reports whether a task that can itself start has an output in a directory, or around it.
func (snap *Snapshot) makesDirectory(task *Service, dir string) bool {
	overlaps := func(output string) bool {
		return strings.HasPrefix(output+"/", dir+"/") || strings.HasPrefix(dir+"/", output+"/")
	}
	return slices.ContainsFunc(task.Configured.OutputPaths(), overlaps) && snap.MissingDirectory(task) == ""
}
