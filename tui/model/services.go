package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// Names returns the names of some services.
func Names(services []*report.Service) []string {
	return lists.Map(services, func(s *report.Service) string { return s.Name })
}

// Naming names a few services, or counts many.
func Naming(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%d services", len(names))
	}
	return strings.Join(names, ", ")
}

// Active returns the services that can be stopped.
func Active(services []*report.Service) []*report.Service {
	return lists.Filter(services, func(s *report.Service) bool { return s.CanStop })
}

// Awake returns the active services but those that only wait for a connection.
func Awake(services []*report.Service) []*report.Service {
	return lists.Filter(Active(services), func(s *report.Service) bool { return s.State.Phase != record.PhaseIdle })
}

// Toggle says what one key should do to some services: start those that are
// down, or else stop them. One that has completed counts as down only if nothing runs.
func Toggle(services []*report.Service) (plan.Verb, []*report.Service) {
	down := lists.Filter(services, func(s *report.Service) bool { return s.PrimaryAction == "start" && !s.State.Completed })
	if len(down) > 0 {
		return plan.Start, down
	}
	if active := Active(services); len(active) > 0 {
		return plan.Stop, active
	}
	return plan.Start, services
}

// Troubled returns the services that are not well, causes before their consequences.
func Troubled(services []*report.Service) []*report.Service {
	troubled := lists.Filter(services, func(s *report.Service) bool { return s.Assessment.InTrouble() })
	slices.SortStableFunc(troubled, func(a, b *report.Service) int { return cmp.Compare(b.Assessment.Severity, a.Assessment.Severity) })
	return troubled
}

// Down returns those of Troubled that do not serve.
func Down(services []*report.Service) []*report.Service {
	return lists.Filter(Troubled(services), func(s *report.Service) bool { return s.Assessment.Down() })
}
