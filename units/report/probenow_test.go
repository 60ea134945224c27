package report

import (
	"testing"
	"time"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

func TestAReadyContainerIsNotFailedByAProbeThatOnlyTheMonitorCanTry(t *testing.T) {
	db := &config.Service{Name: "db", Readiness: &config.Probe{Type: config.ContainerProbe}}
	r := &record.Record{Definition: record.Define(db, ""), State: record.Running, Run: &record.Run{Number: 1, ReadyAt: time.Now()}}
	obs := &Observation{Snapshot: &engine.Snapshot{Runtime: &live.Runtime{Dir: t.TempDir()}}}
	if failures := obs.probeAfresh(t.Context(), []*plan.Service{{Configured: db, InForce: db, Record: r}}); failures[0] != "" {
		t.Errorf("it has failed: %s", failures[0])
	}
}
