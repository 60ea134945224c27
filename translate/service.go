package translate

import (
	"syscall"
	"time"

	"kranz/translate/config"
	"kranz/units/lists"
)

// MinStopTimeout is the least TimeoutStopSec: it also bounds the hooks, and 0 would mean none.
const MinStopTimeout = 500 * time.Millisecond

// ContainerStopMargin is the time that an engine gets to clean up, beyond a container's shutdown.timeout.
const ContainerStopMargin = 20 * time.Second

// Ordering is a service's place in the dependency graph.
type Ordering struct {
	// After names every transitive dependency: systemd loses the order across
	// a service in the middle that has ended.
	After []string
	// Needed says that other services depend on this one.
	Needed bool
}

// Service returns the unit of a process service.
func Service(rt Runtime, p *config.Project, s *config.Service, order Ordering) Unit {
	key := ServiceKey(s.Name)
	b := rt.newLaunched(ServiceUnit(rt.Name, s.Name), Description(p, s), RoleLaunch, key).order(rt, s, order)

	step, timeout := "stop", max(s.Shutdown.Timeout, MinStopTimeout)
	if s.Shutdown.Command != "" {
		step = string(RoleShutdown)
		timeout += time.Second // the command's own deadline comes first
	}
	if s.Compose != nil {
		step = string(RoleShutdown)
		timeout += ContainerStopMargin
		// At a logout the user's podman must still be there to stop it.
		b.Units("After", "podman.socket", "podman.service")
	}
	b.Units("Wants", MonitorUnit(rt.Name)).
		Exec("ExecStop", rt.hook(step, key)).
		Exec("ExecStopPost", rt.hook("exit", key)).
		Duration("TimeoutStopUSec", timeout).
		// A failed unit stays: systemctl shows it, and a killed launcher is revived through it.
		Set("CollectMode", "inactive")
	return b.Policy(s).Unit
}

// newLaunched begins a unit whose launcher turns into a user's command.
func (rt Runtime) newLaunched(name, description string, role Role, key string) *Builder {
	return rt.newService(name, description, "notify").
		Exec("ExecStart", rt.kranz(role, key)).
		Set("TimeoutStartUSec", Infinity).
		// The monitor stops last, so that it relays the last lines. Its ordering slice is named,
		// or a job that leaves a process behind would keep the next runtime from having one.
		Units("After", monitorOrderSlice(rt.Name)).
		LikeAShell().
		silent()
}

// LikeAShell undoes the ways in which a unit differs from a command in a shell.
func (b *Builder) LikeAShell() *Builder {
	return b.Set("IgnoreSIGPIPE", false).Set("OOMPolicy", "continue")
}

// order places a service among the others. Dependents name its ordering slice and never
// the service, since a unit that a live unit names cannot be redefined.
func (b *Builder) order(rt Runtime, s *config.Service, order Ordering) *Builder {
	if order.Needed {
		b.Units("Wants", OrderSlice(rt.Name, s.Name)).Units("Before", OrderSlice(rt.Name, s.Name))
	}
	if len(order.After) > 0 {
		b.Units("After", lists.Map(order.After, func(name string) string { return OrderSlice(rt.Name, name) })...)
	}
	return b
}

// Policy sets how a service is restarted, signalled and limited.
func (b *Builder) Policy(s *config.Service) *Builder {
	switch policy := s.Availability.Restart; {
	// A server that exits 0 unasked has failed too.
	case policy == config.RestartAlways, policy == config.RestartOnFailure && s.Serves():
		b.Set("Restart", "always").Duration("RestartUSec", s.Availability.Backoff)
	case policy == config.RestartOnFailure:
		// systemd counts death by these signals as success, whoever sent them.
		clean := []int32{int32(syscall.SIGHUP), int32(syscall.SIGINT), int32(syscall.SIGPIPE), int32(syscall.SIGTERM)}
		b.Set("Restart", "on-failure").
			Duration("RestartUSec", s.Availability.Backoff).
			Set("RestartForceExitStatus", exitStatuses{Signals: clean})
	}
	if len(s.SuccessExitCodes) > 0 {
		b.Set("SuccessExitStatus", exitStatuses{Codes: lists.Map(s.SuccessExitCodes, func(code int) int32 { return int32(code) })})
	}
	if s.Shutdown.Signal != 0 {
		b.Set("KillSignal", int32(s.Shutdown.Signal))
	}
	if s.Shutdown.ParentOnly {
		b.Set("KillMode", "mixed")
	}
	if s.Limits.MemoryBytes > 0 {
		// With swap allowed, a leak would crawl on instead of meeting its limit.
		b.Set("MemoryMax", s.Limits.MemoryBytes).Set("MemorySwapMax", uint64(0))
	}
	if s.Limits.CPUPercent > 0 {
		b.Duration("CPUQuotaPerSecUSec", time.Duration(s.Limits.CPUPercent)*time.Second/100)
	}
	if s.Limits.Tasks > 0 {
		b.Set("TasksMax", uint64(s.Limits.Tasks))
	}
	return b
}

// Description returns the description of a unit for a service, with secrets masked.
func Description(p *config.Project, s *config.Service) string {
	if s.Description == "" {
		return p.Mask(p.Title + ": " + s.Name)
	}
	return p.Mask(p.Title + ": " + s.Name + ", " + s.Description)
}
