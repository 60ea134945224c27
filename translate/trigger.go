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
	timer = newUnit(name(".timer"), "Schedule of "+a.ID()).
		schedule(a.Schedule).
		set("RemainAfterElapse", false).
		units("PartOf", Slice(rt.Name)).
		forget().Unit
	service = rt.newService(name(".service"), "Scheduled run of "+a.ID(), "oneshot").
		exec("ExecStart", rt.kranz(RoleSchedule, ActionKey(a.ID()))).
		set("SyslogIdentifier", "kranz").
		forget().Unit
	return timer, service
}

func (b *builder) schedule(when string) *builder {
	// The default accuracy is a minute.
	b.duration("AccuracyUSec", 10*time.Millisecond)
	every, err := time.ParseDuration(when)
	if err != nil {
		return b.set("TimersCalendar", []calendarTimer{{"OnCalendar", when}})
	}
	usec := uint64(every.Microseconds())
	return b.set("TimersMonotonic", []monotonicTimer{{"OnActiveSec", usec}, {"OnUnitActiveSec", usec}})
}

// OnDemand returns the socket that holds a service's on_demand port, and the
// proxy that its first connection starts.
func OnDemand(rt Runtime, s *config.Service) (socket, service Unit) {
	name := func(suffix string) string { return HelperUnit(rt.Name, RoleDemand, s.Name, suffix) }
	socket = newUnit(name(".socket"), "On-demand port of "+s.Name).
		listen(s).
		set("Slice", Slice(rt.Name)).
		forget().Unit
	service = rt.newService(name(".service"), "On-demand proxy of "+s.Name, "simple").
		exec("ExecStart", rt.kranz(RoleDemand, ServiceKey(s.Name))).
		// The proxy keeps the idle time, so the next connection is too late to bring it back.
		set("Restart", "on-failure").
		duration("RestartUSec", time.Second).
		set("SyslogIdentifier", "kranz").
		forget().Unit
	return socket, service
}

func (b *builder) listen(s *config.Service) *builder {
	return b.set("Listen", []listen{{"Stream", "127.0.0.1:" + strconv.Itoa(s.OnDemand.Port)}})
}
