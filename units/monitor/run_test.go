package monitor

import (
	"os"
	"sync"
	"testing"

	"kranz/units/live"
	"kranz/units/record"
)

func TestAWatchEndsUpWithTheLatestRecord(t *testing.T) {
	rt := &live.Runtime{Dir: t.TempDir()}
	rt.StateDir = t.TempDir()
	for _, dir := range []string{"targets", "streams"} {
		if err := os.Mkdir(rt.Path(dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	definition := record.Definition{Target: record.ServiceTarget("api")}
	failures, err := newFailures(rt)
	if err != nil {
		t.Fatal(err)
	}
	w := &runWatch{rt: rt, failures: failures, key: definition.Target.Key(), run: 1}
	r, err := rt.FireWithSpec(t.Context(), w.key, &live.Spec{Definition: definition},
		record.StartRequested{Definition: definition}, record.GatesPassed{}, record.CommandBegan{Run: 1})
	if err != nil {
		t.Fatal(err)
	}
	w.latest.Store(r)
	for round := range 50 {
		var firing sync.WaitGroup
		for port := range 4 {
			firing.Go(func() {
				w.fire(t.Context(), record.PortsSeen{InRun: 1, Sockets: record.Sockets{Listening: []int{4*round + port}}})
			})
		}
		firing.Wait()
		if got, want := w.record().Listening[0], rt.Record(w.key).Listening[0]; got != want {
			t.Fatalf("the watch has port %d, and the record port %d", got, want)
		}
	}
}
