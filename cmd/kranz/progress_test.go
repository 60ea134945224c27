package main

import (
	"strings"
	"testing"
	"time"

	"kranz/translate/config"
	"kranz/units/assess"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// serverAfter returns a service with a port, after its start and some more events.
func serverAfter(events ...record.Event) report.Service {
	now := time.Now()
	project := &config.Project{Services: []config.Service{{Name: "api", Ports: []config.Port{{Number: 80}}}}}
	definition := record.Define(&project.Services[0], "")
	r := record.New(definition.Target)
	start := []record.Event{record.StartRequested{Definition: definition}, record.GatesPassed{}, record.CommandBegan{Run: 1, PID: 7}}
	for _, event := range append(start, events...) {
		r, _ = record.Apply(r, event, now)
	}
	snap := plan.NewSnapshot(plan.Input{Project: project, Records: map[string]*record.Record{r.Target.Key(): r}})
	return report.Service{Name: "api", Assessment: assess.Service(snap, snap.Services[0], assess.Observed{}, now)}
}

func TestProgressTicksOnlyWhatHasMetTheGoal(t *testing.T) {
	listens := record.PortsSeen{InRun: 1, Sockets: record.Sockets{Listening: []int{80}, Answering: []int{80}}}
	ready := serverAfter(listens)
	unhealthy := serverAfter(listens, record.PortsSeen{InRun: 1})
	failed := serverAfter(record.UnitEnded{Ending: record.Ending{Code: 1}})
	for _, c := range []struct {
		service report.Service
		goal    record.Condition
		want    string
	}{
		{ready, record.UntilReady, "✓"},
		{ready, record.UntilStopped, "·"},
		{ready, record.UntilCompleted, "·"},
		{ready, record.UntilUnhealthy, "·"},
		{unhealthy, record.UntilUnhealthy, "✓"},
		{unhealthy, record.UntilStopped, "✗"},
		{failed, record.UntilStopped, "✓"},
		{failed, record.UntilReady, "✗"},
	} {
		line := progressLines(&stream{}, []report.Service{c.service}, c.goal, 0, 10)[0]
		if !strings.HasPrefix(line, c.want) {
			t.Errorf("%s, until %s: got %q, want the mark %s", c.service.Assessment.Phase, c.goal, line, c.want)
		}
	}
}
