package main

import (
	"testing"

	"kranz/units/record"
)

func TestTheStepsOfARestartReadDifferently(t *testing.T) {
	for _, c := range []struct{ to, phase, want string }{
		{"stopping", "restarting", "stopping (restarting)"},
		{"stopped", "restarting", "stopped (restarting)"},
		{"running", "ready", "ready"},
	} {
		change := record.Change{Kind: "service_state", Service: "api", To: c.to, Phase: c.phase}
		if got := newChangeRow(change).Change; got != c.want {
			t.Errorf("%s in phase %s reads %q, want %q", c.to, c.phase, got, c.want)
		}
	}
}
