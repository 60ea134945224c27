package units

import (
	"cmp"
	"slices"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
)

// loadForUp loads the files with the stored environment callerID for all services
// but those that are running or done, and returns the id of the one that the project
// itself had. That is the caller's too, unless it would redefine one of those services.
func (obs *observation) loadForUp(callerID string) (project *config.Project, ownID string, err error) {
	settled := plan.Filter(obs.Services, func(s *plan.Service) bool { return !obs.Startable(s, false) })
	load := func(ownID string) (*config.Project, error) {
		ids := map[string]string{"": ownID}
		for _, s := range settled {
			ids[s.Configured.ID] = obs.Config.EnvironOf(s.Configured.ID)
		}
		return obs.project.loader(obs.engine).inheritingStored(func(ownerID string) string { return cmp.Or(ids[ownerID], callerID) }).load()
	}
	redefined := func(was map[string]string, now *config.Project) []string {
		fingerprints := live.NewConfig(now, 0, "").Fingerprints
		return slices.DeleteFunc(plan.Names(settled), func(name string) bool { return was[name] == fingerprints[name] })
	}

	oldID := obs.Config.EnvironOf("")
	project, err = load(callerID)
	if callerID == oldID || err == nil && len(redefined(obs.Config.Fingerprints, project)) == 0 {
		return project, callerID, err
	}
	// The files may have changed too, so only a load with the old environment tells what the shell has done.
	old, oldErr := load(oldID)
	switch {
	case oldErr != nil:
		return project, callerID, err
	case err != nil:
		obs.project.warnf("the project's own settings keep the variables of an earlier shell, because it does not load with this one's: %s", Explain(err).Message)
		return old, oldID, nil
	}
	names := redefined(live.NewConfig(old, 0, "").Fingerprints, project)
	if len(names) == 0 {
		return project, callerID, nil
	}
	obs.project.warnf("the project's own settings keep the variables of an earlier shell, because this one's would redefine %s; after `kranz down` they apply", fault.List(names))
	return old, oldID, nil
}
