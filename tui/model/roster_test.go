package model

import (
	"slices"
	"testing"

	"kranz/translate/config"
	"kranz/units/plan"
	"kranz/units/report"
)

func snapshot(names ...string) *report.Snapshot {
	s := &report.Snapshot{Project: &config.Project{}}
	for _, name := range names {
		s.Services = append(s.Services, report.Service{Name: name, Definition: report.Definition{Service: &config.Service{Disabled: name == "off"}}})
	}
	return s
}

func TestCursorAndChecksFollowTheirServices(t *testing.T) {
	r := NewRoster()
	r.Update(snapshot("a", "b", "off"))
	r.ToggleCheck()
	r.Move(1)
	r.Update(snapshot("new", "more", "b", "off"))
	if got := Names(r.Targets()); !slices.Equal(got, []string{"b"}) {
		t.Errorf("with the checked service gone the targets are %v", got)
	}
	for _, want := range [][]string{{"new", "more", "b"}, {"b"}} {
		if r.ToggleAll(); !slices.Equal(Names(r.Targets()), want) {
			t.Errorf("the targets are %v, want %v", Names(r.Targets()), want)
		}
	}
	if r.Update(snapshot()); r.Focused().Kind != NoRow {
		t.Errorf("an empty list has %+v", r.Focused())
	}
}

func TestACompletedJobDoesNotTurnAStopIntoAStart(t *testing.T) {
	running := &report.Service{Name: "running", CanStop: true, PrimaryAction: "stop"}
	stopped := &report.Service{Name: "stopped", PrimaryAction: "start"}
	done := &report.Service{Name: "done", PrimaryAction: "start", State: report.ServiceState{Completed: true}}
	for _, c := range []struct {
		given []*report.Service
		op    plan.Verb
		want  string
	}{
		{[]*report.Service{running, done}, plan.Stop, "running"},
		{[]*report.Service{running, done, stopped}, plan.Start, "stopped"},
		{[]*report.Service{done}, plan.Start, "done"},
	} {
		if op, services := Toggle(c.given); op != c.op || !slices.Equal(Names(services), []string{c.want}) {
			t.Errorf("%v gives %s of %v", Names(c.given), op, Names(services))
		}
	}
}
