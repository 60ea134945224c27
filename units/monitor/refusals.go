package monitor

import (
	"kranz/journalread"
	"kranz/units/probe"
)

// probeRefusals returns what tells the errors that a run's own probes cause, if it has any that could.
func (m *monitor) probeRefusals(origin journalread.Origin) func(text string) bool {
	spec, err := m.rt.Spec(origin.Target)
	if err != nil || spec.Service == nil {
		return nil
	}
	paths := probe.Paths(spec.Service.Readiness, spec.Service.Liveness)
	if len(paths) == 0 {
		return nil
	}
	return func(text string) bool { return probe.IsRefusalLine(journalread.Plain(text), paths) }
}
