package engine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/linux/proc"
	"kranz/units/lists"
	"kranz/units/live"
	"kranz/units/plan"
)

// leftoverGrace is the time between SIGTERM and SIGKILL for what has no shutdown.timeout.
const leftoverGrace = 10 * time.Second

// leftover is the processes of an action, or of a detached service's start command.
// They outlast their unit, and so the stop of the runtime's slice too.
type leftover struct {
	*proc.Members
	runtime string
	role    translate.Role
	// name is the action's id or the service's name, as far as the unit's name has room for it.
	name string
}

type leftovers []leftover

// findLeftovers also finds what earlier runtimes of this name have left. The slice must not have stopped.
func findLeftovers(ctx context.Context, conn *dbusclient.Conn, m dbusclient.Manager, runtime string) (leftovers, error) {
	var cgroup string
	err := conn.Property(ctx, translate.Slice(runtime), "Slice", "ControlGroup", &cgroup)
	if err != nil || cgroup == "" {
		return nil, err
	}
	dir := filepath.Join(m.CgroupRoot, cgroup)
	entries, _ := os.ReadDir(dir) // a slice that has stopped meanwhile was empty
	var found leftovers
	for _, entry := range entries {
		role, name, ok := translate.ParseUnit(runtime, entry.Name())
		members := &proc.Members{Root: m.CgroupRoot, Cgroup: filepath.Join(cgroup, entry.Name())}
		if ok && (role == translate.RoleAction || role == translate.RoleStart) && proc.Any(members) {
			found = append(found, leftover{members, runtime, role, name})
		}
	}
	return found, nil
}

func (e *Engine) findLeftovers(ctx context.Context) (leftovers, error) {
	return findLeftovers(ctx, e.Conn(), e.Manager, e.Name)
}

func (l leftover) unit() string { return filepath.Base(l.Cgroup) }

func (l leftover) isOf(s *plan.Service) bool {
	return strings.HasPrefix(l.unit(), translate.HelperUnit(l.runtime, translate.RoleStart, s.Record.Target.Name, ":"))
}

func (all leftovers) of(s *plan.Service) leftovers {
	return lists.Filter(all, func(l leftover) bool { return l.isOf(s) })
}

// endsBySignal reports whether a down stops a detached service by signalling what
// its start command has left, for want of a stop command.
func (all leftovers) endsBySignal(s *plan.Service) bool {
	return s.Record.HasResource() && s.InForce.StopOnExit && s.InForce.Lifecycle.Stop == nil && len(all.of(s)) > 0
}

// endingWith returns those that a down ends: all of actions, and those of services with stop_on_exit.
func (all leftovers) endingWith(services []*plan.Service) leftovers {
	return slices.DeleteFunc(slices.Clone(all), func(l leftover) bool {
		stopsOnExit := func(s *plan.Service) bool { return l.isOf(s) && s.InForce.StopOnExit }
		return l.role != translate.RoleAction && !slices.ContainsFunc(services, stopsOnExit)
	})
}

// PIDs makes them a proc.Set, so that they are signalled together and share one grace.
func (all leftovers) PIDs() (pids []int, err error) {
	for _, l := range all {
		some, failure := l.PIDs()
		pids = append(pids, some...)
		err = cmp.Or(err, failure)
	}
	return pids, err
}

// endLeftovers ends what a down must not leave behind, once the services have stopped.
func (e *Engine) endLeftovers(ctx context.Context, ending leftovers, sig syscall.Signal) {
	_, _ = proc.End(ctx, ending, sig, leftoverGrace) // reportLeftovers names what outlives this
	for _, l := range ending {
		if l.role == translate.RoleAction && !proc.Any(l) {
			e.ReportStop(live.StopReport{Name: l.name, Format: "ended what %s had left running in the background"})
		}
	}
}

const leftRunning = "the runtime has left running %s"

// reportLeftovers reports all that may outlive the runtime, but for the services that
// are up and have a stop command: the client tells how to use that.
func (e *Engine) reportLeftovers(snap *Snapshot, left leftovers) {
	for _, s := range snap.Services {
		up := e.Record(s.Key()).HasResource()
		stoppable := s.InForce.Lifecycle.Stop != nil && s.CanStart()
		switch {
		case up && stoppable:
		case proc.Any(left.of(s)):
			e.ReportStop(live.StopReport{Name: s.Name(), Format: leftRunning})
		case up && s.InForce.Lifecycle.Start != nil:
			e.ReportStop(live.StopReport{Name: s.Name(), Format: "found no process of %s to stop; anything started elsewhere, such as a container, may still run"})
		}
		left = slices.DeleteFunc(left, func(l leftover) bool { return l.isOf(s) })
	}
	for _, l := range left {
		if proc.Any(l) {
			e.ReportStop(live.StopReport{Name: l.name, Format: leftRunning})
		}
	}
}
