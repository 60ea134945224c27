package report

import (
	"kranz/units/checkout"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/place"
	"kranz/units/linux/ports"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// HasSiblings reports whether the project's repository has other worktrees, whether or not they are up.
func (p Reporter) HasSiblings() bool { return place.Find(p.Directory).HasSiblings() }

// withWorktreeAdvice adds to the hint about a service that is not well what comes of having several checkouts.
func (obs *Observation) withWorktreeAdvice(s *plan.Service, hint fault.Text) fault.Text {
	cause := s.Record.Cause()
	if cause != nil && cause.Type == record.PortConflict && checkout.HasFixedPort(s.Configured, cause.Port) && obs.inOtherCheckout(cause.Port) {
		return fault.Textf("%s %v", checkout.AutoPortAdvice(cause.Port), hint)
	}
	return hint
}

// inOtherCheckout reports whether another of the user's runtimes holds a port.
func (obs *Observation) inOtherCheckout(port int) bool {
	listeners, _ := ports.Inspect(port) // the usual hint will do
	if len(listeners) == 0 {
		return false
	}
	holder := engine.Attribute(&listeners[0], live.Listed())
	return holder.Runtime != "" && (obs.Runtime == nil || holder.Runtime != obs.Runtime.Name)
}
