package translate

import (
	"time"

	"kranz/translate/config"
)

// Action returns the unit of one run of an action.
func Action(rt Runtime, id string, run int, timeout time.Duration) Unit {
	return rt.newJob(JobUnit(rt.Name, RoleAction, id, run), "Action "+id, RoleAction, ActionKey(id), timeout).Unit
}

// DetachedStart returns the unit that waits for a detached service's
// dependencies and runs its start command.
func DetachedStart(rt Runtime, p *config.Project, s *config.Service, serial int, order Ordering) Unit {
	name := JobUnit(rt.Name, RoleStart, s.Name, serial)
	return rt.newJob(name, Description(p, s), RoleStart, ServiceKey(s.Name), s.Lifecycle.Start.Timeout).
		order(rt, s, order).Unit
}

// DetachedStop returns the unit that runs a detached service's stop command.
// Its start job lasts as long as the command, and fails when that does.
func DetachedStop(rt Runtime, s *config.Service, serial int) Unit {
	b := rt.newService(JobUnit(rt.Name, RoleStop, s.Name, serial), "Stop "+s.Name, "oneshot").
		Exec("ExecStart", rt.kranz(RoleStop, ServiceKey(s.Name))).
		Duration("TimeoutStopUSec", time.Second).
		LikeAShell().silent().forget()
	if timeout := s.Lifecycle.Stop.Timeout; timeout > 0 {
		b.Duration("TimeoutStartUSec", timeout)
	}
	return b.Unit
}

// DetachedLogs returns the unit whose output is a detached service's log during one run.
func DetachedLogs(rt Runtime, s *config.Service, run int) Unit {
	return rt.newLaunched(JobUnit(rt.Name, RoleLogs, s.Name, run), "Logs of "+s.Name, RoleLogs, ServiceKey(s.Name)).
		Set("Restart", "on-failure").
		Duration("RestartUSec", 5*time.Second).
		Duration("TimeoutStopUSec", time.Second).
		forget().Unit
}

// newJob begins a unit that runs a command to its end. What the command leaves
// running stays, unless it was cancelled or timed out.
func (rt Runtime) newJob(name, description string, role Role, key string, timeout time.Duration) *Builder {
	b := rt.newLaunched(name, description, role, key).
		Set("KillMode", "process").
		Exec("ExecStop", rt.hook("abort", key)).
		Exec("ExecStopPost", rt.hook("exit", key)).
		Duration("TimeoutStopUSec", 5*time.Second)
	if timeout > 0 {
		b.Duration("RuntimeMaxUSec", timeout)
	}
	if role == RoleAction {
		b.forget()
	}
	return b
}
