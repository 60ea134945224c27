package monitor

import (
	"time"

	"kranz/journalread"
	"kranz/units/probe"
)

// probeCausedErrors returns what tells the errors that a run's own probes cause, if it has any that could.
func (m *monitor) probeCausedErrors(origin journalread.Origin) func(text string) bool {
	spec, err := m.rt.Spec(origin.Target)
	if err != nil || spec.Service == nil {
		return nil
	}
	refusals := probe.CausedErrorsOf(spec.Service)
	if refusals == nil {
		return nil
	}
	booted := false
	booting := func() bool {
		booted = booted || !m.rt.Record(origin.Target).BootedAfter(time.Now())
		return !booted
	}
	return func(text string) bool { return refusals.Has(journalread.Plain(text), booting) }
}
