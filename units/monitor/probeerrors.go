package monitor

import (
	"time"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/units/probe"
)

// probeCausedErrors returns a test for the error lines that a run's own probes cause, or nil if they can cause none.
func (m *monitor) probeCausedErrors(origin journalread.Origin) func(text string) bool {
	spec, err := m.rt.Spec(origin.Target)
	if err != nil || spec.Service == nil {
		return nil
	}
	caused := probe.CausedErrorsOf(spec.Service)
	if caused == nil {
		return nil
	}
	booted := false
	booting := func() bool {
		booted = booted || !m.rt.Record(origin.Target).BootedAfter(time.Now())
		return !booted
	}
	return func(text string) bool { return caused.Has(ansi.Plain(text), booting) }
}
