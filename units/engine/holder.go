package engine

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/linux/ports"
	"kranz/units/live"
	"kranz/units/record"
)

// Holder is a listener, with the runtime and the service or action that it belongs to, if any.
type Holder struct {
	*ports.Listener
	Runtime, Service string
}

// Attribute finds whose a listener is.
func Attribute(l *ports.Listener, runtimes []*live.Runtime) Holder {
	for _, rt := range runtimes {
		if rt.Owns(l.Cgroup) {
			return Holder{l, rt.Name, subjectIn(rt.Name, l.Cgroup)}
		}
		if r := rt.RecordOfEscaped(l.PID, l.Cgroup); r != nil {
			return Holder{l, rt.Name, r.Target.String()}
		}
		if rt.OtherBuild() {
			continue
		}
		if service := cmp.Or(onDemandServiceAt(rt, l.Port), forwardedTo(rt, l)); service != "" {
			return Holder{l, rt.Name, service}
		}
	}
	return Holder{Listener: l}
}

// subjectIn returns the service or action of the unit that a cgroup is in.
func subjectIn(runtime, cgroup string) string {
	for name := range strings.SplitSeq(cgroup, "/") {
		if _, subject, ok := translate.ParseUnit(runtime, name); ok {
			return subject
		}
	}
	return ""
}

// onDemandServiceAt returns the service for which systemd holds a port. That socket is in no cgroup of the runtime.
func onDemandServiceAt(rt *live.Runtime, port int) string {
	cfg, err := rt.Config()
	if err != nil {
		return ""
	}
	for _, s := range cfg.Project.Services {
		if s.OnDemand != nil && s.OnDemand.Port == port && rt.Record(translate.ServiceKey(s.Name)).OnDemandOpen {
			return s.Name
		}
	}
	return ""
}

// forwardedTo returns the running service whose container a listener forwards to.
func forwardedTo(rt *live.Runtime, l *ports.Listener) string {
	if !l.Forwards() {
		return ""
	}
	for _, r := range rt.Records() {
		if r.Live() && r.Forwarded && slices.Contains(r.Rules.Ports, l.Port) {
			return r.Target.Name
		}
	}
	return ""
}

// String names the holder.
func (h Holder) String() string {
	switch {
	case h.Service != "":
		return fmt.Sprintf("%s in runtime %s", h.Service, h.Runtime)
	case h.PID == 0:
		return h.Unnamed()
	}
	text := fmt.Sprintf("%s (pid %d)", h.Process, h.PID)
	if unit := path.Base(h.Cgroup); strings.HasPrefix(unit, "kranz-") {
		text += " in " + unit // which names the runtime and the service
	}
	return text
}

// Conflict is the cause of a start that the holder is in the way of.
func (h Holder) Conflict() record.Cause {
	return record.Cause{
		Type: record.PortConflict, Port: h.Port, PID: h.PID, Process: h.Process,
		Message: fmt.Sprintf("cannot have port %d: %s holds it", h.Port, h),
	}
}

// HeldElsewhere returns the holder of one of a service's declared ports, if that is a runtime other
// than the one named. The service may be nil. What is aimed at it would reach that other checkout.
func HeldElsewhere(s *config.Service, own string, runtimes func() []*live.Runtime) *Holder {
	if s == nil {
		return nil
	}
	numbers := slices.DeleteFunc(s.PortNumbers(), func(port int) bool { return port == 0 })
	if s.OnDemand != nil {
		numbers = append(numbers, s.OnDemand.Port)
	}
	if len(numbers) == 0 {
		return nil
	}
	others := slices.DeleteFunc(runtimes(), func(rt *live.Runtime) bool { return rt.Name == own })
	if len(others) == 0 {
		return nil
	}
	listeners, _ := ports.Inspect(numbers...) // ports that cannot be inspected are no reason to refuse
	for i := range listeners {
		if holder := Attribute(&listeners[i], others); holder.Runtime != "" {
			return &holder
		}
	}
	return nil
}

// Refusal is the error of an action whose owner's port this holder has.
func (h Holder) Refusal(a *config.Action) error {
	return fault.New(fault.PortConflict, "%s would reach another checkout: %s holds port %d of %s", a.ID(), h, h.Port, a.Owner).
		WithHint("To run beside that checkout, write the port as auto(%d) and have %s listen on $PORT. Or stop it there.", h.Port, a.Owner).
		With(fault.Facts{Service: a.Owner, Action: a.ID(), Port: h.Port, PID: h.PID, Process: h.Process})
}
