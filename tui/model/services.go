package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kranz/units"
	"kranz/units/plan"
	"kranz/units/record"
)

// Names returns the names of some services.
func Names(services []*units.Service) []string {
	names := make([]string, len(services))
	for i, s := range services {
		names[i] = s.Name
	}
	return names
}

// Naming names a few services, or counts many.
func Naming(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%d services", len(names))
	}
	return strings.Join(names, ", ")
}

// Active returns the services that can be stopped.
func Active(services []*units.Service) []*units.Service {
	return keep(services, func(s *units.Service) bool { return s.CanStop })
}

// Awake returns the active services but those that only wait for a connection.
func Awake(services []*units.Service) []*units.Service {
	return keep(Active(services), func(s *units.Service) bool { return s.State.Phase != record.PhaseIdle })
}

// Toggle says what one key should do to some services: start those that are
// down, or else stop them. One that has completed counts as down only if nothing runs.
func Toggle(services []*units.Service) (plan.Verb, []*units.Service) {
	down := keep(services, func(s *units.Service) bool { return s.PrimaryAction == "start" && !s.State.Completed })
	if len(down) > 0 {
		return plan.Start, down
	}
	if active := Active(services); len(active) > 0 {
		return plan.Stop, active
	}
	return plan.Start, services
}

// Troubled returns the services that are not well, causes before their consequences.
func Troubled(services []*units.Service) []*units.Service {
	troubled := keep(services, func(s *units.Service) bool { return s.Assessment.InTrouble() })
	slices.SortStableFunc(troubled, func(a, b *units.Service) int { return cmp.Compare(b.Assessment.Severity, a.Assessment.Severity) })
	return troubled
}

// Down returns those of Troubled that do not serve.
func Down(services []*units.Service) []*units.Service {
	return keep(Troubled(services), func(s *units.Service) bool { return s.Assessment.Down() })
}

func keep(services []*units.Service, wanted func(*units.Service) bool) []*units.Service {
	return slices.DeleteFunc(slices.Clone(services), func(s *units.Service) bool { return !wanted(s) })
}
