package plan

import (
	"fmt"
	"slices"
	"strings"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/record"
)

// Verb is what a Request asks for.
type Verb string

// The verbs.
const (
	// Up is a start that is safe to repeat: with no selector it takes every
	// enabled service, restarts what runs by an old definition, and leaves
	// alone what has completed.
	Up        Verb = "up"
	Start     Verb = "start"
	Stop      Verb = "stop"
	Restart   Verb = "restart"
	RunAction Verb = "action"
	// Cancel and Delete are those of PlanEnd, and of no Request.
	Cancel Verb = "cancel"
	Delete Verb = "delete"
)

// Request asks for something to be done to services, or for a run of an action.
type Request struct {
	Verb      Verb
	Selectors []string
	// NoDeps touches the selected services only, and skips their gates.
	NoDeps bool
	// NoRestart has Up and Start leave alone whatever runs.
	NoRestart bool
	Action    string
	Params    config.Arguments
	// Typed and Omitted stand in for Params: NAME=VALUE as a user types it, and names to leave out.
	Typed, Omitted []string
	// Args are appended to the action's command, as words.
	Args []string

	// Replaces says that the selected service has just taken the place of an ad hoc one.
	Replaces bool

	By Asker
	// Confirmed says that the user has approved whatever the plan may need.
	Confirmed bool
	// Token approves exactly the plan that it came with.
	Token string
	// Expect, unless nil, approves a plan whose targets are exactly these, and that has nothing marked `confirm`.
	Expect []string

	// ForExec says that what it starts is for a command of `kranz exec --up`, and is stopped after that.
	ForExec bool
	// Reason and Trigger replace the usual ones in what the runtime does by itself.
	Reason  record.Reason
	Trigger string
}

// Replaced names the service that the request replaces, if any.
func (r Request) Replaced() []string {
	if r.Replaces {
		return r.Selectors
	}
	return nil
}

// Plan is what a Request comes to, given what is running.
type Plan struct {
	SchemaVersion int      `json:"schema_version"`
	SessionID     string   `json:"session_id"`
	Generation    int      `json:"generation"`
	Verb          Verb     `json:"operation"`
	Selectors     []string `json:"selectors,omitempty"`
	// Targets names every service affected, in file order, or the action.
	Targets             []string `json:"targets"`
	Waves               []Wave   `json:"waves,omitempty"`
	Action              string   `json:"action,omitempty"`
	CommandPreview      string   `json:"command_preview,omitempty"`
	IncludeDependencies bool     `json:"include_dependencies,omitempty"`
	// Changes are what an up restarts or runs again. It restarts their running dependents too.
	Changes []Change `json:"changes,omitempty"`
	// Reasons are why the user must approve: what is marked `confirm`, and what is somebody else's.
	Reasons              []string `json:"confirmation_reasons,omitempty"`
	RequiresConfirmation bool     `json:"requires_confirmation"`
	Fingerprint          string   `json:"fingerprint"`
	ConfirmationToken    string   `json:"confirmation_token,omitempty"`

	Work `json:"-"`
}

// Work is the part of a Plan that is carried out.
type Work struct {
	// Stop and Start are the services to stop and then to start, and Await those to wait for.
	Stop, Start, Await []*Service
	// Idle are the on_demand services that are left to be started by a connection.
	Idle []*Service
	// Run is the action to run, as Invocation.
	Run        *config.Action
	Invocation config.Invocation
}

// Wave is services that are affected together.
type Wave struct {
	Wave     int      `json:"wave"`
	Services []string `json:"services"`
}

// Plan says what a request would do. With no selector it plans for every service.
func (snap *Snapshot) Plan(r Request) (*Plan, error) {
	p := &Plan{SchemaVersion: 1, SessionID: snap.RuntimeID, Generation: snap.Generation, Verb: r.Verb, Selectors: r.Selectors}
	var err error
	switch r.Verb {
	case Up, Start:
		err = snap.planStart(p, r)
	case Stop, Restart:
		err = snap.planStop(p, r)
	case RunAction:
		err = snap.planAction(p, r)
	default:
		err = fault.New(fault.InvalidOperation, "%q is not an operation", r.Verb).WithHint("Use start, stop, restart or action.")
	}
	if err != nil {
		return nil, err
	}
	for _, s := range p.Start {
		p.Reasons = append(p.Reasons, snap.reasonsToConfirm(s)...)
	}
	p.Reasons = append(p.Reasons, snap.claims(p, r)...)
	p.RequiresConfirmation = len(p.Reasons) > 0 || slices.ContainsFunc(p.Stop, (*Service).Active)
	p.Fingerprint = translate.Fingerprint(r.Verb, p.Targets, r.NoDeps, p.Invocation.Command, p.Invocation.Env, p.Reasons, p.SessionID)
	return p, nil
}

// Interactive reports whether the plan runs an action that takes over a terminal.
func (p *Plan) Interactive() bool { return p.Run != nil && p.Run.Interactive }

// StartingOrIdle returns the services that the plan starts, or leaves to be started by a connection.
func (p *Plan) StartingOrIdle() []*Service { return slices.Concat(p.Start, p.Idle) }

// Contexts returns where, and with what environment, the plan runs something.
func (p *Plan) Contexts() []config.Context {
	if p.Run != nil {
		return []config.Context{p.Run.Context}
	}
	return lists.Map(p.StartingOrIdle(), func(s *Service) config.Context { return s.Configured.Lifecycle.Start.Context })
}

// MustWait reports whether the plan starts a service whose last run somebody else is still stopping.
func (p *Plan) MustWait() bool {
	return slices.ContainsFunc(p.Start, func(s *Service) bool { return s.Record.Live() && !slices.Contains(p.Stop, s) })
}

// Refusal is the error of a plan that lacks approval.
type Refusal struct {
	Fault *fault.Error
	Plan  *Plan
	// Unexpected says that the plan's targets are not those that the request expects.
	Unexpected bool
}

func (r *Refusal) Error() string { return r.Fault.Message }
func (r *Refusal) Unwrap() error { return r.Fault }

// RefuseUnconfirmed fails if the plan does something that is marked `confirm`.
func (p *Plan) RefuseUnconfirmed() error {
	if len(p.Reasons) == 0 {
		return nil
	}
	refusal := fault.New(fault.ConfirmationRequired, "%s needs confirmation: %s", p.Subject(), strings.Join(p.Reasons, "; "))
	return &Refusal{Fault: refusal.WithHint("Repeat the command with --confirm."), Plan: p}
}

// Subject says in a few words what the plan does.
func (p *Plan) Subject() string {
	if p.Run != nil {
		return "running " + p.Action
	}
	return fmt.Sprintf("%s of %s", p.Verb, fault.List(p.Targets))
}

func (p *Plan) addWaves(waves [][]string) {
	for _, names := range waves {
		p.Waves = append(p.Waves, Wave{Wave: len(p.Waves) + 1, Services: names})
	}
}
