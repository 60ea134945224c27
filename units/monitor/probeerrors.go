package monitor

import (
	"context"
	"time"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/units/probe"
)

// probeCausedErrors returns a test for the error lines that a run's own probes cause, or nil if they can cause none.
func (m *monitor) probeCausedErrors(ctx context.Context, origin journalread.Origin) func(text string) bool {
	spec := m.serviceSpec(ctx, origin.Target)
	if spec == nil {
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
