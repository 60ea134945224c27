package units

import (
	"cmp"
	"maps"
	"slices"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// recaptures reports whether the request brings the caller's environment into the runtime. An up
// does. So does a start or restart, to replace that of an agent's client, which itself never does.
func (a *applier) recaptures(obs *observation) bool {
	verb := a.request.Verb
	if a.project.client.JoinsOnly || verb == plan.RunAction {
		return false
	}
	return verb == plan.Up || slices.ContainsFunc(obs.Services, func(s *plan.Service) bool { return obs.hasAgentsEnviron(s.Configured.ID) })
}

// hasAgentsEnviron reports whether a service or group inherits what an agent's client gave to the bridge.
func (obs *observation) hasAgentsEnviron(ownerID string) bool {
	return obs.Runtime != nil && obs.Runtime.CreatedBy.IsAgent() && obs.Config.EnvironOf(ownerID) == obs.Config.Environ
}

// AgentsEnvironWarning is said of a runtime that the bridge has created.
const AgentsEnvironWarning = "services get the reduced environment that the agent's client gave to kranz mcp, and not that of the user's shell, " +
	"so PATH and other variables may be missing; set them in env, or have the user run `kranz start` or `kranz restart` from a shell, which replaces it"

// warnIfAgentsEnviron explains a program that was not found.
func (obs *observation) warnIfAgentsEnviron(ownerID string, cause *record.Cause) {
	const notFound = 127
	lacking := cause != nil && (cause.Type == record.StartFailed || cause.ExitCode != nil && *cause.ExitCode == notFound)
	if lacking && obs.hasAgentsEnviron(ownerID) {
		obs.project.Warn.Print(AgentsEnvironWarning)
	}
}

// recapture gives the caller's environment to the services that the request will start.
func (a *applier) recapture(obs *observation) (map[string]string, error) {
	env, err := command.Capture()
	if err != nil {
		return nil, err
	}
	id := env.ID()
	if id == obs.Config.Environ && len(obs.Config.Recaptured) == 0 {
		return nil, nil
	}
	if err := obs.Runtime.SaveEnviron(env); err != nil {
		return nil, err
	}
	// Which services start depends on the files, which must load first.
	project, ownID, err := obs.loadForUp(id)
	if err != nil {
		return nil, err
	}
	planned, err := obs.With(live.NewConfig(project, 0, "")).Plan(a.request)
	if err != nil {
		return nil, err
	}
	recaptured := map[string]string{}
	maps.Copy(recaptured, obs.Config.Recaptured)
	recaptured[""] = ownID
	if obs.hasAgentsEnviron(live.EveryOther) {
		// What runs keeps the agent's until it is restarted.
		recaptured[live.EveryOther] = id
		for _, s := range plan.Filter(obs.Services, func(s *plan.Service) bool { return !obs.Startable(s, false) }) {
			recaptured[s.Configured.ID] = obs.Config.EnvironOf(s.Configured.ID)
		}
	}
	for _, s := range planned.Start {
		if a.request.Verb == plan.Up || obs.hasAgentsEnviron(s.Configured.ID) {
			recaptured[s.Configured.ID] = id
		}
	}
	return recaptured, nil
}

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
		return obs.project.Loader(obs.engine).InheritingStored(func(ownerID string) string { return cmp.Or(ids[ownerID], callerID) }).Load()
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
		obs.project.Warn.Printf("the project's own settings keep the variables of an earlier shell, because it does not load with this one's: %s", Explain(err).Message)
		return old, oldID, nil
	}
	names := redefined(live.NewConfig(old, 0, "").Fingerprints, project)
	if len(names) == 0 {
		return project, callerID, nil
	}
	obs.project.Warn.Printf("the project's own settings keep the variables of an earlier shell, because this one's would redefine %s; after `kranz down` they apply", fault.List(names))
	return old, oldID, nil
}
