package units

import (
	"context"
	"fmt"
	"slices"

	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
)

// Operation is what a Request asks for.
type Operation string

// The operations.
const (
	// Up is a start that is safe to repeat: with no selector it takes every
	// enabled service, and it leaves alone what has completed.
	Up        Operation = "up"
	Start     Operation = "start"
	Stop      Operation = "stop"
	Restart   Operation = "restart"
	RunAction Operation = "action"
)

// Request is an operation on services, or a run of an action.
type Request struct {
	Operation Operation
	Selectors []string
	// NoDeps touches the selected services only, and skips their gates.
	NoDeps bool
	Action string
	Params config.Arguments
	// Typed and Omitted stand in for Params: NAME=VALUE as a user types it, and names to leave out.
	Typed, Omitted []string
	// Terminal is lent to an interactive action, which then ends before Apply returns.
	Terminal *Terminal

	// Confirmed says that the user has approved whatever the plan may need.
	Confirmed bool
	// Token approves exactly the plan that it came with.
	Token string
	// Progress, if set, is shown the affected services while they stop.
	Progress func([]Service)

	// reason and trigger replace the usual ones in what the runtime does by itself.
	reason  state.Reason
	trigger string
}

// Plan is what a Request comes to, given what is running.
type Plan struct {
	SchemaVersion int       `json:"schema_version"`
	SessionID     string    `json:"session_id"`
	Generation    int       `json:"generation"`
	Operation     Operation `json:"operation"`
	Selectors     []string  `json:"selectors,omitempty"`
	// Targets names every service affected, in file order, or the action.
	Targets             []string `json:"targets"`
	Waves               []Wave   `json:"waves,omitempty"`
	Action              string   `json:"action,omitempty"`
	CommandPreview      string   `json:"command_preview,omitempty"`
	IncludeDependencies bool     `json:"include_dependencies,omitempty"`
	// Reasons are why the configuration wants approval. An agent needs it to stop anything, too.
	Reasons              []string `json:"confirmation_reasons,omitempty"`
	RequiresConfirmation bool     `json:"requires_confirmation"`
	Fingerprint          string   `json:"fingerprint"`
	ConfirmationToken    string   `json:"confirmation_token,omitempty"`

	// stop and start are the services to stop and then to start; await are those to wait for.
	stop, start, await []*service
	action             *config.Action
	invocation         config.Invocation
}

// Wave is services that are affected together.
type Wave struct {
	Wave     int      `json:"wave"`
	Services []string `json:"services"`
}

// Plan says what a request would do, and does nothing. With no selector it plans for every service.
func (p *Project) Plan(ctx context.Context, r Request) (*Plan, error) {
	sc, err := p.look(ctx)
	if err != nil {
		return nil, err
	}
	if sc.rt != nil && r.Operation != Stop && sc.cfg.Touched() {
		// The operation would reload first, and a token must outlast that.
		if sc, err = p.lookReloaded(ctx, sc); err != nil {
			return nil, err
		}
	}
	plan, err := sc.plan(r)
	if err == nil && plan.RequiresConfirmation && sc.rt != nil && p.client.Surface != CLI {
		plan.ConfirmationToken = plan.token()
	}
	return plan, err
}

// lookReloaded returns the scene that a reload would give.
func (p *Project) lookReloaded(ctx context.Context, sc *scene) (*scene, error) {
	cfg, err := p.reload(ctx, sc.rt, sc.cfg, sc.cfg.Recaptured, ReloadOptions{DryRun: true})
	if err != nil {
		p.warnLastGood(err)
		return sc, ctx.Err()
	}
	return newScene(sc.rt, cfg, sc.records), nil
}

func (sc *scene) plan(r Request) (*Plan, error) {
	if sc.unloadable != nil && r.Operation != Stop {
		return nil, sc.unloadable
	}
	plan := &Plan{SchemaVersion: 1, Generation: sc.cfg.Generation, Operation: r.Operation, Selectors: r.Selectors}
	if sc.rt != nil {
		plan.SessionID = sc.rt.ID
	}
	var err error
	switch r.Operation {
	case Up, Start:
		err = sc.planStart(plan, r)
	case Stop, Restart:
		err = sc.planStop(plan, r)
	case RunAction:
		err = sc.planAction(plan, r)
	default:
		err = Errorf("invalid_operation", "%q is not an operation", r.Operation).WithHint("Use start, stop, restart or action.")
	}
	if err != nil {
		return nil, err
	}
	for _, s := range plan.start {
		if s.def.Lifecycle.Start.Confirm {
			plan.Reasons = append(plan.Reasons, "starting "+s.name()+" needs approval")
		}
		plan.Reasons = append(plan.Reasons, sc.prerequisiteReasons(s)...)
	}
	plan.RequiresConfirmation = len(plan.Reasons) > 0 || slices.ContainsFunc(plan.stop, (*service).active)
	plan.Fingerprint = live.Fingerprint([]any{r.Operation, plan.Targets, r.NoDeps, plan.invocation.Command, plan.invocation.Env, plan.SessionID})
	return plan, nil
}

func (sc *scene) planStart(plan *Plan, r Request) error {
	chosen, err := sc.choose(r.Selectors)
	if err != nil {
		return err
	}
	if len(r.Selectors) == 0 {
		chosen = filter(chosen, func(s *service) bool { return !s.def.Disabled && !s.removed() })
	}
	for _, s := range chosen {
		if !s.canStart() && !s.active() && slices.Contains(r.Selectors, s.name()) {
			return Errorf("service_unavailable", "%s is only observed: it has no start command", s.name()).
				WithHint("Start it by its own means, or give it a lifecycle.start.")
		}
	}
	plan.IncludeDependencies = !r.NoDeps
	plan.await = filter(chosen, (*service).canStart)
	// Up only arms a service that starts on demand, unless another needs it now.
	now := filter(chosen, func(s *service) bool { return r.Operation == Start || s.def.OnDemand == nil })
	needed := sc.withDependencies(now, r.NoDeps)
	plan.start = filter(needed, func(s *service) bool {
		return sc.startable(s, r.Operation == Start && slices.Contains(chosen, s))
	})
	plan.await = sc.named(sc.union(plan.await, sc.ungated(plan.start, chosen, r.NoDeps)))
	plan.Targets = sc.union(chosen, needed)
	plan.addWaves(sc.startGraph().Waves(plan.Targets))
	return nil
}

// ungated returns the starting services whose failure nothing would notice, because the chosen
// ones that need them ready run already. It leaves out any that need only start or end.
func (sc *scene) ungated(starting, chosen []*service, noDeps bool) []*service {
	needed := sc.withDependencies(filter(chosen, (*service).active), noDeps)
	lax := map[string]bool{}
	for _, s := range sc.services {
		for _, d := range s.def.DependsOn {
			lax[d.Service] = lax[d.Service] || d.Condition == config.Started || d.Condition == config.Completed
		}
	}
	return filter(starting, func(s *service) bool { return slices.Contains(needed, s) && !lax[s.name()] })
}

func (sc *scene) withDependencies(services []*service, noDeps bool) []*service {
	if noDeps {
		return services
	}
	return sc.named(sc.startGraph().WithDependencies(namesOf(services)...))
}

// union names the services that are in either list, in file order.
func (sc *scene) union(a, b []*service) []string {
	return namesOf(filter(sc.services, func(s *service) bool { return slices.Contains(a, s) || slices.Contains(b, s) }))
}

// startable reports whether a start has anything to do for a service. One that
// has completed is run again only when it is asked for, has changed, or is
// needed for a readiness that it no longer has.
func (sc *scene) startable(s *service, again bool) bool {
	switch {
	case !s.canStart(), s.rec.Operation != "":
		return false
	case s.rec.Phase() == live.Completed:
		return again || s.rec.Fingerprint != sc.cfg.Fingerprints[s.name()] || s.def.Readiness != nil
	}
	return !s.rec.Active() || s.rec.RestartDue() || s.rec.Live() && s.rec.Stopping
}

func (sc *scene) planStop(plan *Plan, r Request) error {
	chosen, err := sc.choose(r.Selectors)
	if err != nil {
		return err
	}
	for _, s := range chosen {
		if !s.canStop() && slices.Contains(r.Selectors, s.name()) {
			return Errorf("service_unavailable", "%s cannot be stopped: it has no stop command", s.name()).
				WithHint("Stop it by its own means, or give it a lifecycle.stop.")
		}
	}
	targets := chosen
	graph := sc.stopGraph()
	if !r.NoDeps {
		targets = filter(sc.named(graph.WithDependents(namesOf(chosen)...)), func(s *service) bool {
			return s.active() || slices.Contains(chosen, s)
		})
	}
	plan.stop = filter(targets, (*service).canStop)
	waves := graph.Waves(namesOf(plan.stop))
	slices.Reverse(waves)
	plan.addWaves(waves)

	if r.Operation == Restart {
		again := filter(plan.stop, (*service).canStart)
		plan.await = again
		plan.start = filter(sc.withDependencies(again, r.NoDeps), func(s *service) bool {
			return slices.Contains(again, s) || sc.startable(s, false)
		})
		plan.addWaves(sc.startGraph().Waves(namesOf(filter(plan.start, func(s *service) bool { return !slices.Contains(again, s) }))))
	}
	plan.Targets = sc.union(plan.stop, plan.start)
	return nil
}

func (sc *scene) planAction(plan *Plan, r Request) (err error) {
	if plan.action, err = sc.action(r.Action); err != nil {
		return err
	}
	if len(r.Typed)+len(r.Omitted) > 0 {
		if r.Params, err = plan.action.ParseArguments(r.Typed, r.Omitted); err != nil {
			return err
		}
	}
	if plan.invocation, err = plan.action.Render(r.Params); err != nil {
		return err
	}
	plan.Action, plan.Targets = plan.action.ID(), []string{plan.action.ID()}
	plan.CommandPreview, plan.Reasons = sc.cfg.Project.Mask(plan.invocation.Preview), plan.invocation.Confirm
	return nil
}

// Interactive reports whether the plan runs an action that takes over a terminal.
func (plan *Plan) Interactive() bool { return plan.action != nil && plan.action.Interactive }

func (plan *Plan) addWaves(waves [][]string) {
	for _, names := range waves {
		plan.Waves = append(plan.Waves, Wave{Wave: len(plan.Waves) + 1, Services: names})
	}
}

// subject says in a few words what a plan does.
func (plan *Plan) subject() string {
	if plan.action != nil {
		return "running " + plan.Action
	}
	return fmt.Sprintf("%s of %s", plan.Operation, list(plan.Targets))
}
