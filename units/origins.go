package units

import (
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/live"
)

// ServiceOrigins returns the origins of the fields of one service.
func ServiceOrigins(project *config.Project, origins []load.Origin, name string) ([]load.Origin, error) {
	sc := newScene(nil, &live.Config{Project: project}, map[string]*live.Record{})
	wanted, err := sc.one(name)
	if err != nil {
		return nil, err
	}
	// Names may have dots, so the fields of api.v2 begin as those of api do.
	longer := filter(sc.services, func(s *service) bool { return strings.HasPrefix(s.name(), wanted.name()+".") })
	return slices.DeleteFunc(slices.Clone(origins), func(o load.Origin) bool {
		within := func(s *service) bool { return strings.HasPrefix(o.Field, "services."+s.name()+".") }
		return !within(wanted) || slices.ContainsFunc(longer, within)
	}), nil
}
