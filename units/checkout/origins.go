package checkout

import (
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/plan"
)

// ServiceOrigins returns the origins of the fields of one service.
func ServiceOrigins(project *config.Project, origins []load.Origin, name string) ([]load.Origin, error) {
	snap := plan.NewSnapshot(plan.Input{Project: project})
	wanted, err := snap.One(name)
	if err != nil {
		return nil, err
	}
	// Names may have dots, so the fields of api.v2 begin as those of api do.
	longer := plan.Filter(snap.Services, func(s *plan.Service) bool { return strings.HasPrefix(s.Name(), wanted.Name()+".") })
	return slices.DeleteFunc(slices.Clone(origins), func(o load.Origin) bool {
		within := func(s *plan.Service) bool { return strings.HasPrefix(o.Field, "services."+s.Name()+".") }
		return !within(wanted) || slices.ContainsFunc(longer, within)
	}), nil
}
