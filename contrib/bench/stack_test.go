package main

import (
	"context"
	"os"
	"strings"
	"testing"
)

func TestStackRunsItsServicesAndLeavesNothing(t *testing.T) {
	experiment := newTrial(t.Context())
	var used *stack
	with(experiment, &direct{}, idleServices(2), func(s *stack) {
		used = s
		s.start()
		s.poll("both services", func() bool { return len(s.processes()) == 2 })
		s.query([]string{"echo", "a a"}, "a", 2)
	})
	if err := context.Cause(experiment); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(used.dir); err == nil || len(used.processes()) > 0 {
		t.Error("the stack has left its directory or a process")
	}
}

func TestFirstFailureEndsAnExperimentAndDropsItsRows(t *testing.T) {
	experiment := newTrial(t.Context())
	with(experiment, &direct{}, idleServices(1), func(s *stack) {
		s.start()
		s.output("sh", "-c", "echo first; exit 1")
		s.awaitReports(1, func() { s.output("sh", "-c", "echo second; exit 1") })
		s.poll("what never comes", func() bool { return false })
	})
	with(experiment, &direct{}, nil, func(*stack) { t.Error("a stack was used after the failure") })
	if err := context.Cause(experiment); err == nil || !strings.Contains(err.Error(), noManager+": sh -c echo first") {
		t.Errorf("got %v", err)
	}
	var kept table
	kept.keep(experiment, &row{})
	if len(kept) > 0 {
		t.Error("its row was kept")
	}
}
