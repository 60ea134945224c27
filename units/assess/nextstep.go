package assess

import (
	"slices"

	"kranz/units/fault"
	"kranz/units/plan"
	"kranz/units/record"
)

// NextStep names the command to try next for a service s, whose trouble has its root in root. Observed is about root.
func NextStep(snap *plan.Snapshot, root, s *plan.Service, observed Observed) fault.Text {
	r := root.Record
	name := root.Name()
	again := startToRecover(snap, root, s)
	logs := fault.Try(fault.Logs, name)
	switch cause := r.Cause(); {
	case observed.MissingDirectory != "":
		return fault.Textf("It cannot start again until that directory is back; %v stops it.", fault.Try(fault.Stop, name))
	case snap.NoLongerBlocked(root):
		again.Command = fault.Up
		return fault.Textf("%v starts it.", again)
	case r.Looping() && r.Loop.File != "":
		return fault.Textf("If it writes that file itself, add it to watch.ignore, then %v.", fault.Try(fault.Restart, name))
	case r.Looping():
		return fault.Textf("%v has its output. Fix it, then %v.", logs, fault.Try(fault.Restart, name))
	case r.HasPortMismatch() && r.PortTaken:
		return fault.Textf("Stop the program that holds its port, or give it another; then %v.", fault.Try(fault.Restart, name))
	case r.HasPortMismatch():
		return fault.Textf("Have its command use the port, as with `--port $PORT`, or declare the one that it uses; then %v.", fault.Try(fault.Restart, name))
	case r.Stalled && !r.WasReady():
		return fault.Textf("%v has its output. Fix it, then %v unless it reloads by itself.", logs, fault.Try(fault.Restart, name))
	case r.Phase() == record.PhaseReady && root == s && root.Removed():
		return fault.Textf("%v stops it.", fault.Try(fault.Stop, name))
	case r.Phase() == record.PhaseReady && root == s && root.Outdated != nil:
		return fault.Textf("%v applies the change.", fault.Try(fault.Up, name))
	case root == s && observed.OutOfDate != "":
		return fault.Textf("%v runs it again.", fault.Try(fault.Up, name))
	case r.Phase() == record.PhaseReady && s.Active():
		return fault.Textf("%v has its output.", logs)
	case r.Phase() == record.PhaseUnhealthy:
		return fault.Textf("%v has its output, and %v what its checks see. If it does not recover, %v.", logs, fault.Try(fault.Health, name), fault.Try(fault.Restart, name))
	case cause == nil && root.Active() && s.Active():
		logs.Follow = true
		return fault.Textf("%v shows what it is doing, and %v what its probes see.", logs, fault.Try(fault.Health, name))
	case cause == nil:
		return fault.Textf("%v starts it.", again)
	case r.Leftovers:
		return fault.Textf("It had left processes behind, which were ended. Keep it in the foreground, or give it `supervision: detached`; then %v.", again)
	case cause.Type == record.PortConflict:
		return fault.Textf("%v shows who holds the port. Free it or change it, then %v.", fault.Step{Command: fault.Ports, Port: cause.Port}, again)
	case cause.Type == record.PrerequisiteFailed:
		return fault.Textf("%v has its output. Fix it, then %v.", fault.Try(fault.Logs, cause.Action), again)
	case cause.Type == record.OutOfMemory:
		return fault.Textf("%v shows its memory. Raise limits.memory or use less, then %v.", fault.Try(fault.Metrics, name), again)
	case cause.Type == record.StartFailed:
		return fault.Textf("%v checks the project. Fix it, then %v.", fault.Try(fault.Doctor), again)
	case cause.Type == record.Lost:
		return fault.Textf("%v starts it again.", again)
	}
	logs.Run = r.RunNumber()
	return fault.Textf("%v has its output. Fix it, then %v.", logs, again)
}

// startToRecover returns the start that brings back a service that is down, and all that it has blocked.
// A start takes dependencies along, so it names only those that no other of them needs.
func startToRecover(snap *plan.Snapshot, root, s *plan.Service) fault.Step {
	down := append(blockedBy(snap, root), root)
	if !s.Active() && !slices.Contains(down, s) {
		down = append(down, s)
	}
	needed := map[string]bool{}
	for _, service := range down {
		for _, d := range service.Configured.DependsOn {
			needed[d.Service] = true
		}
	}
	return fault.Try(fault.Start, plan.Names(plan.Filter(down, func(s *plan.Service) bool { return !needed[s.Name()] }))...)
}
