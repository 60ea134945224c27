package translate

import (
	"strconv"
	"time"

	"kranz/translate/config"
)

// listen, monotonicTimer and calendarTimer are settings as D-Bus carries them.
type (
	listen         struct{ Type, Address string }
	monotonicTimer struct {
		Base string
		USec uint64
	}
	calendarTimer struct{ Base, Expression string }
)

// Schedule returns an action's timer and the service that it triggers.
func Schedule(rt Runtime, a *config.Action) (timer, service Unit) {
	name := func(suffix string) string { return HelperUnit(rt.Name, RoleSchedule, a.ID(), suffix) }
	timer = NewUnit(name(".timer"), "Schedule of "+a.ID()).
		Schedule(a.Schedule).
		Set("RemainAfterElapse", false).
		Units("PartOf", Slice(rt.Name)).
		forget().Unit
	service = rt.newService(name(".service"), "Scheduled run of "+a.ID(), "oneshot").
		Exec("ExecStart", rt.kranz(RoleSchedule, ActionKey(a.ID()))).
		Set("SyslogIdentifier", "kranz").
		forget().Unit
	return timer, service
}

// Schedule sets when a timer fires: a duration or a calendar expression.
func (b *Builder) Schedule(when string) *Builder {
	// The default accuracy is a minute.
	b.Duration("AccuracyUSec", 10*time.Millisecond)
	every, err := time.ParseDuration(when)
	if err != nil {
		return b.Set("TimersCalendar", []calendarTimer{{"OnCalendar", when}})
	}
	usec := uint64(every.Microseconds())
	return b.Set("TimersMonotonic", []monotonicTimer{{"OnActiveSec", usec}, {"OnUnitActiveSec", usec}})
}

// OnDemand returns the socket that holds a service's on_demand port, and the
// proxy that its first connection starts.
func OnDemand(rt Runtime, s *config.Service) (socket, service Unit) {
	name := func(suffix string) string { return HelperUnit(rt.Name, RoleDemand, s.Name, suffix) }
	socket = NewUnit(name(".socket"), "On-demand port of "+s.Name).
		Listen(s).
		Set("Slice", Slice(rt.Name)).
		forget().Unit
	service = rt.newService(name(".service"), "On-demand proxy of "+s.Name, "simple").
		Exec("ExecStart", rt.kranz(RoleDemand, ServiceKey(s.Name))).
		// The proxy keeps the idle time, so the next connection is too late to bring it back.
		Set("Restart", "on-failure").
		Duration("RestartUSec", time.Second).
		Set("SyslogIdentifier", "kranz").
		forget().Unit
	return socket, service
}

// Listen has a socket hold the on_demand port of a service.
func (b *Builder) Listen(s *config.Service) *Builder {
	return b.Set("Listen", []listen{{"Stream", "127.0.0.1:" + strconv.Itoa(s.OnDemand.Port)}})
}
