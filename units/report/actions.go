package report

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"kranz/translate/config"
	"kranz/translate/describe"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
)

// Action is an action's description beside its latest result in this runtime.
type Action struct {
	ID               string           `json:"id"`
	Owner            string           `json:"owner"`
	OwnerKind        config.OwnerKind `json:"owner_kind"`
	OwnerDescription string           `json:"owner_description,omitempty"`
	Name             string           `json:"name"`
	Description      string           `json:"description,omitempty"`
	Interactive      bool             `json:"interactive"`
	Confirm          bool             `json:"confirm"`
	Schedule         string           `json:"schedule,omitempty"`
	NextRun          time.Time        `json:"next_run,omitzero"`
	State            logs.Result      `json:"state"`
	// ParamsSchema is set by Project.Action alone.
	ParamsSchema json.RawMessage `json:"params_schema,omitempty"`

	// Definition is for its parameters, directory and timeout; Command is its text, masked.
	Definition *config.Action `json:"-"`
	Command    string         `json:"-"`
}

// Actions returns the actions of one service or group; all of them for "".
func (p Reporter) Actions(ctx context.Context, owner string) ([]Action, error) {
	obs, err := p.observeConfigured(ctx)
	if err != nil {
		return nil, err
	}
	project := obs.Project
	actions := project.Actions()
	if owner != "" {
		owners := append(plan.Names(obs.Services), lists.Map(project.Groups, func(g config.Group) string { return g.Name })...)
		if !slices.Contains(owners, owner) {
			return nil, fault.New(fault.OwnerNotFound, "there is no service or group %q", owner).
				WithSuggestion(owner, owners, "%v lists every action with its owner.", fault.Try(fault.Actions))
		}
		actions = slices.DeleteFunc(actions, func(a *config.Action) bool { return a.Owner != owner })
	}
	return obs.describeScheduled(ctx, actions), nil
}

// Action returns one action, with the schema of its parameters.
func (p Reporter) Action(ctx context.Context, id string) (Action, error) {
	obs, err := p.observeConfigured(ctx)
	if err != nil {
		return Action{}, err
	}
	a, err := obs.Action(id)
	if err != nil {
		return Action{}, err
	}
	described := obs.describeScheduled(ctx, []*config.Action{a})[0]
	described.ParamsSchema = describe.ParamsSchema(obs.Project, a)
	return described, nil
}

// describeScheduled describes actions, and asks systemd when the scheduled ones run next.
func (obs *Observation) describeScheduled(ctx context.Context, actions []*config.Action) []Action {
	described := obs.describeActions(actions)
	for i, a := range actions {
		if a.Schedule != "" && obs.Engine != nil {
			described[i].NextRun = obs.Engine.NextRun(ctx, a)
		}
	}
	return described
}

func (obs *Observation) describeActions(actions []*config.Action) []Action {
	project := obs.Project
	owners := map[string]string{}
	for _, s := range obs.Services {
		owners[s.Name()] = s.Configured.Description
	}
	for _, g := range project.Groups {
		owners[g.Name] = g.Description
	}
	described := make([]Action, len(actions))
	for i, a := range actions {
		t := record.ActionTarget(a)
		command := a.Display()
		if len(a.Run) > 0 {
			command = config.QuoteWords(a.Run)
		}
		described[i] = Action{
			ID: a.ID(), Owner: a.Owner, OwnerKind: a.OwnerKind, OwnerDescription: project.Mask(owners[a.Owner]), Name: a.Name,
			Description: project.Mask(a.Description), Interactive: a.Interactive, Confirm: a.Confirm, Schedule: a.Schedule,
			State: logs.ResultOf(t, obs.Record(t).Run), Definition: a, Command: project.Mask(command),
		}
	}
	return described
}
