package main

import "testing"

func TestFiltersWantAnyValueOfEveryKey(t *testing.T) {
	w := watcher{keys: []string{"name", "state"}, filters: []string{"name=API, db", "State=ready", "name=web"}}
	if err := w.parse(); err != nil {
		t.Fatal(err)
	}
	for row, want := range map[[2]string]bool{
		{"api", "ready"}: true, {"db", "READY"}: true, {"web", "ready"}: true, {"api", "failed"}: false, {"api2", "ready"}: false,
	} {
		if got := w.keeps(map[string][]string{"name": {row[0]}, "state": {"running", row[1]}}); got != want {
			t.Errorf("%v: kept is %v", row, got)
		}
	}
}
