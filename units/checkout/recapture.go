package checkout

import (
	"cmp"
	"maps"
	"slices"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
)

// HasAgentsEnviron reports whether a service or group inherits what an agent's client gave to the bridge.
func HasAgentsEnviron(snap *engine.Snapshot, ownerID string) bool {
	return snap.Runtime != nil && snap.Runtime.CreatedBy.IsAgent() && snap.Config.EnvironOf(ownerID) == snap.Config.Environ
}

// AgentsEnvironWarning is said of a runtime that the bridge has created.
const AgentsEnvironWarning = "services get the reduced environment that the agent's client gave to kranz mcp, and not that of the user's shell, " +
	"so PATH and other variables may be missing; set them in env, or have the user run `kranz start` or `kranz restart` from a shell, which replaces it"

// Recapture gives the caller's environment to the services that the request will start.
func (l Loader) Recapture(snap *engine.Snapshot, r plan.Request) (map[string]string, error) {
	env, err := command.Capture()
	if err != nil {
		return nil, err
	}
	id := env.ID()
	if id == snap.Config.Environ && len(snap.Config.Recaptured) == 0 {
		return nil, nil
	}
	if err := snap.Runtime.SaveEnviron(env); err != nil {
		return nil, err
	}
	// Which services start depends on the files, which must load first.
	settled := plan.Filter(snap.Services, func(s *plan.Service) bool { return !snap.Startable(s, false) })
	project, ownID, err := l.loadForUp(snap, settled, id)
	if err != nil {
		return nil, err
	}
	planned, err := snap.With(live.NewConfig(project, 0, "")).Plan(r)
	if err != nil {
		return nil, err
	}
	recaptured := map[string]string{}
	maps.Copy(recaptured, snap.Config.Recaptured)
	recaptured[""] = ownID
	if HasAgentsEnviron(snap, live.EveryOther) {
		// What runs keeps the agent's until it is restarted.
		recaptured[live.EveryOther] = id
		for _, s := range settled {
			recaptured[s.Configured.ID] = snap.Config.EnvironOf(s.Configured.ID)
		}
	}
	for _, s := range planned.Start {
		if r.Verb == plan.Up || HasAgentsEnviron(snap, s.Configured.ID) {
			recaptured[s.Configured.ID] = id
		}
	}
	return recaptured, nil
}

// loadForUp loads the files with the stored environment callerID for all services
// but the settled ones, which are running or done, and returns the id of the one that the project
// itself had. That is the caller's too, unless it would redefine one of those services.
func (l Loader) loadForUp(snap *engine.Snapshot, settled []*plan.Service, callerID string) (project *config.Project, ownID string, err error) {
	load := func(ownID string) (*config.Project, error) {
		ids := map[string]string{"": ownID}
		for _, s := range settled {
			ids[s.Configured.ID] = snap.Config.EnvironOf(s.Configured.ID)
		}
		return l.InheritingStored(func(ownerID string) string { return cmp.Or(ids[ownerID], callerID) }).Load()
	}
	redefined := func(was map[string]string, now *config.Project) []string {
		fingerprints := live.NewConfig(now, 0, "").Fingerprints
		return slices.DeleteFunc(plan.Names(settled), func(name string) bool { return was[name] == fingerprints[name] })
	}

	oldID := snap.Config.EnvironOf("")
	project, err = load(callerID)
	if callerID == oldID || err == nil && len(redefined(snap.Config.Fingerprints, project)) == 0 {
		return project, callerID, err
	}
	// The files may have changed too, so only a load with the old environment tells what the shell has done.
	old, oldErr := load(oldID)
	switch {
	case oldErr != nil:
		return project, callerID, err
	case err != nil:
		l.checkout.Warn.Printf("the project's own settings keep the variables of an earlier shell, because it does not load with this one's: %s", Classify(err).Message)
		return old, oldID, nil
	}
	names := redefined(live.NewConfig(old, 0, "").Fingerprints, project)
	if len(names) == 0 {
		return project, callerID, nil
	}
	l.checkout.Warn.Printf("the project's own settings keep the variables of an earlier shell, because this one's would redefine %s; after `kranz down` they apply", fault.List(names))
	return old, oldID, nil
}
