package history

import (
	"testing"
	"time"

	"kranz/units/record"
)

func TestRunsKeepTheOrderOfTheirStartsWhateverTheClockSays(t *testing.T) {
	c := Store{Dir: t.TempDir()}.Checkout("/shop")
	first := record.Run{Target: record.ServiceTarget("first"), Number: 1, StartedAt: time.Now()}
	second := record.Run{Target: record.ServiceTarget("second"), Number: 1, StartedAt: first.StartedAt.Add(-time.Hour)}
	for _, run := range []record.Run{first, second, first} { // the first ends last
		if err := c.SaveRun(run); err != nil {
			t.Fatal(err)
		}
		if err := c.SaveChange(record.Change{}); err != nil {
			t.Fatal(err)
		}
	}
	for want, run := range map[int]record.Run{1: first, 2: second} {
		if runs, err := c.Runs(run.Target.Key()); err != nil || runs[0].Sequence != want {
			t.Errorf("got %+v, %v; want sequence %d", runs, err, want)
		}
	}
}

func TestWhatAClearHides(t *testing.T) {
	noon := time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	ended := record.Run{Number: 2, StartedAt: noon.Add(-time.Hour), FinishedAt: noon.Add(-time.Minute)}
	for name, test := range map[string]struct {
		hidden    Hidden
		some, all bool
	}{
		"nothing":                        {Hidden{}, false, false},
		"an earlier run":                 {Hidden{ShownFrom: Line{3, 1}, ClearedAt: noon}, true, true},
		"the run in progress":            {Hidden{ShownFrom: Line{2, 9}, ClearedAt: noon}, true, false},
		"a later run with an early time": {Hidden{ShownFrom: Line{2, 1}, ClearedAt: noon}, false, false},
		"by time alone, as 0.2.0 did":    {Hidden{ClearedAt: noon}, true, true},
		"by time alone, in its course":   {Hidden{ClearedAt: noon.Add(-2 * time.Minute)}, true, false},
	} {
		if some, all := test.hidden.Clears(ended); some != test.some || all != test.all {
			t.Errorf("%s: got some %v and all %v", name, some, all)
		}
	}
}
