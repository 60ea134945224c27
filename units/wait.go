package units

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kranz/units/live"
	"kranz/units/state"
)

// Condition is what Wait waits for.
type Condition string

// The conditions.
const (
	UntilRunning   Condition = "running"
	UntilReady     Condition = "ready"
	UntilHealthy   Condition = "healthy"
	UntilUnhealthy Condition = "unhealthy"
	UntilStopped   Condition = "stopped"
)

const (
	// DefaultWait bounds Wait, and DefaultStartWait bounds AwaitReady, unless they are told.
	DefaultWait      = time.Minute
	DefaultStartWait = 2 * time.Minute
	// probation is how long a service with no readiness must stay up to count as started.
	probation = 250 * time.Millisecond
	// crashLoop is how many restarts AwaitReady sits through when nothing limits them.
	crashLoop = 3
)

// WaitOptions adjust a wait.
type WaitOptions struct {
	Timeout time.Duration
	// Progress, if set, is shown the services each time they may have changed.
	Progress func([]Service)
}

// Waited is the end of a successful wait.
type Waited struct {
	Condition  Condition `json:"condition"`
	Generation int       `json:"generation"`
	Services   []Service `json:"services"`
	Cursor     int       `json:"cursor"`
}

// Awaited is a service as a failed wait left it.
type Awaited struct {
	Name           string       `json:"name"`
	State          ServiceState `json:"state"`
	Health         Health       `json:"health"`
	DesiredRunning bool         `json:"desired_running"`
}

// goal is a wait's idea of done and of hopeless.
type goal struct {
	condition Condition
	// met may name the time at which to ask again.
	met func(*service) (ok bool, again time.Duration)
	// lost returns the service to blame, if the goal cannot be met any more.
	lost func(*scene, *service) *service
}

// Wait returns once all the selected services meet a condition.
func (p *Project) Wait(ctx context.Context, selectors []string, condition Condition, o WaitOptions) (*Waited, error) {
	g, err := goalOf(condition)
	if err != nil {
		return nil, err
	}
	sc, chosen, err := p.lookAt(ctx, selectors)
	if err != nil {
		return nil, err
	}
	if len(selectors) == 0 && condition != UntilStopped {
		chosen = filter(chosen, func(s *service) bool { return !s.def.Disabled || s.active() })
	}
	names := namesOf(chosen)
	if o.Timeout <= 0 {
		o.Timeout = DefaultWait
	}
	if rt := sc.rt; rt != nil {
		sc, err = p.await(ctx, rt, names, names, g, o)
	} else {
		err = p.NotRunning(ctx)
	}
	if HasCode(err, "runtime_not_found") && condition == UntilStopped {
		sc, err = p.look(ctx)
	}
	if err != nil {
		return nil, err
	}
	cursor, _ := p.checkout(sc.rt).Cursor() // 0 replays everything, which is safe
	return &Waited{Condition: condition, Generation: sc.cfg.Generation, Services: sc.describe(sc.named(names)), Cursor: cursor}, nil
}

func goalOf(condition Condition) (goal, error) {
	var met func(*live.Record) bool
	lost := failed
	switch condition {
	case UntilRunning:
		met = func(r *live.Record) bool {
			return r.Operation == "" && (r.State() == state.Running || r.State() == state.Unhealthy)
		}
	case UntilReady:
		met = isReady
	case UntilHealthy:
		met = func(r *live.Record) bool { return isReady(r) && !r.Unhealthy }
	case UntilUnhealthy:
		met = func(r *live.Record) bool { return r.Live() && !r.Stopping && (r.Unhealthy || !r.Ready) }
	case UntilStopped:
		met = func(r *live.Record) bool { return !r.Live() && !r.Coming() }
		lost = func(*scene, *service) *service { return nil }
	default:
		return goal{}, Errorf("invalid_condition", "%q is not a condition", condition).WithHint("Use running, ready, healthy, unhealthy or stopped.")
	}
	return goal{condition: condition, lost: lost, met: func(s *service) (bool, time.Duration) { return met(s.rec), 0 }}, nil
}

func isReady(r *live.Record) bool {
	return r.Operation == "" && r.Live() && r.Ready && !r.Stopping || r.Phase() == live.Completed || r.Phase() == live.Idle
}

func failed(_ *scene, s *service) *service {
	if phase := s.rec.Phase(); phase == live.Failed || phase == live.Blocked {
		return s
	}
	return nil
}

// AwaitReady returns once each service that an outcome's request selected or needed is
// ready, completed or idle. It fails as soon as one cannot be, saying why.
func (p *Project) AwaitReady(ctx context.Context, outcome *Outcome, o WaitOptions) ([]Service, error) {
	if o.Timeout <= 0 {
		o.Timeout = DefaultStartWait
	}
	shown := outcome.Plan.Targets
	sc, err := p.await(ctx, outcome.rt, namesOf(outcome.Plan.await), shown, goal{condition: UntilReady, met: started, lost: notStarting}, o)
	if errors.Is(err, live.ErrGone) {
		if exit := p.Exit(outcome.rt.ID); exit != nil {
			return p.afterExit(ctx, exit, shown)
		}
	}
	if e, ok := errors.AsType[*Error](err); ok && e.Details != nil && len(e.Details.Why) > 0 {
		p.nameRefusal(ctx, e)
	}
	if err != nil {
		return nil, err
	}
	p.warnWatchErrors(sc.named(shown))
	for _, s := range sc.named(outcome.Started) {
		if s.rec.Leftovers {
			p.warnf("%s has exited, and %s", s.name(), live.LeftoversNote)
		}
	}
	return sc.describe(sc.named(shown)), nil
}

func started(s *service) (bool, time.Duration) {
	if s.rec.RestartDue() && s.rec.Run.Completed {
		return true, 0 // a job that `restart: always` repeats
	}
	if !isReady(s.rec) {
		return false, 0
	}
	if s.rec.Live() && !s.rec.Detached && live.ReadyOnceRunning(s.inForce) {
		left := probation - time.Since(s.rec.Run.StartedAt)
		return left <= 0, left
	}
	return true, 0
}

// notStarting also gives up on a service that someone stopped, and on a crash
// loop in it or in what it waits for.
func notStarting(sc *scene, s *service) *service {
	if failed(sc, s) != nil || s.rec.Phase() == live.Stopped && !sc.betweenRuns(s.rec) {
		return s
	}
	for _, link := range sc.chain(s) {
		if r := link.rec; r.RestartDue() && r.Cause() != nil && r.Restarts >= crashLoop && link.inForce.Availability.MaxRestarts == 0 {
			return link
		}
	}
	return nil
}

// betweenRuns reports whether a service's run has ended and its unit has not, as in `systemctl restart`.
func (sc *scene) betweenRuns(r *live.Record) bool {
	return r.Target.Kind == state.ServiceKind && !r.Active() && sc.units.busy(r.Unit)
}

// afterExit answers a wait whose runtime was ended by an availability rule.
func (p *Project) afterExit(ctx context.Context, exit *Exit, names []string) ([]Service, error) {
	sc, err := p.look(ctx)
	if err != nil {
		return nil, err
	}
	if exit.Code == 0 {
		p.warnf("%s has ended, and the runtime with it", exit.Service)
		return sc.describe(sc.named(names)), nil
	}
	why, _ := p.Why(ctx, []string{exit.Service}) // the failure is the answer, with or without it
	return nil, Errorf("terminal_failure", "%s ended the runtime with exit code %d", exit.Service, exit.Code).
		WithHint("`kranz logs %s` has its output.", exit.Service).With(Details{Why: why, Service: exit.Service, ExitCode: &exit.Code})
}

// nameRefusal gives a start that was refused the code and details of its root cause.
func (p *Project) nameRefusal(ctx context.Context, e *Error) {
	chain := e.Details.Why[0].Chain
	root := chain[len(chain)-1]
	switch cause := root.Cause; {
	case cause == nil || e.Code == "wait_timeout":
	case cause.Type == state.PrerequisiteFailed:
		e.Code, e.Details.Service, e.Details.Action, e.Details.Run = "prerequisite_failed", root.Service, cause.Action, cause.ActionRun
	case cause.Type == state.PortConflict:
		e.Code, e.Details.Service = "port_conflict", root.Service
		e.Details.Port, e.Details.PID, e.Details.Process = cause.Port, cause.PID, cause.Process
		if held, _ := p.client.InspectPorts(ctx, []int{cause.Port}); len(held) == 1 && held[0].InUse {
			e.Details.Command, e.Details.OwnerService, e.Details.External = held[0].Listener.Command, held[0].Service, &held[0].External
		}
	}
}

var errWaitTimeout = errors.New("the wait timed out")

// await looks at the runtime after each change until the named services meet a goal.
func (p *Project) await(parent context.Context, rt *live.Runtime, names, shown []string, g goal, o WaitOptions) (*scene, error) {
	ctx, cancel := context.WithTimeoutCause(parent, o.Timeout, errWaitTimeout)
	defer cancel()
	var sc *scene
	var unmet, culprits []*service
	var removed []string
	err := p.observe(ctx, rt, func(now *scene) (done bool, again time.Duration) {
		sc, unmet, culprits = now, nil, nil
		removed = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return sc.byName[name] != nil || g.condition == UntilStopped })
		if len(removed) > 0 {
			return true, 0
		}
		for _, s := range sc.named(names) {
			ok, after := g.met(s)
			if ok {
				continue
			}
			unmet, again = append(unmet, s), sooner(again, after)
			if culprit := g.lost(sc, s); culprit != nil && !slices.Contains(culprits, culprit) {
				culprits = append(culprits, culprit)
			}
		}
		if o.Progress != nil {
			o.Progress(sc.describe(sc.named(shown)))
		}
		// In a runtime that is ending, how it ends is the answer.
		ending := (len(unmet) > 0 || g.condition == UntilReady) && (rt.Closing() || sc.exiting() != nil)
		return !ending && (len(unmet) == 0 || len(culprits) > 0), again
	})

	var failure *Error
	switch {
	case err == nil && len(removed) > 0:
		failure = Errorf("terminal_failure", "%s no longer in the configuration", subjects(removed)).WithHint("`kranz services` lists what is.")
	case err == nil && len(unmet) == 0:
		return sc, nil
	case err == nil:
		failure, unmet = sc.hopeless(culprits), culprits
	case parent.Err() != nil:
		failure = Errorf("wait_cancelled", "the wait was cancelled").WithHint("Nothing else was; `kranz status` shows how things stand.")
	case errors.Is(context.Cause(ctx), errWaitTimeout):
		failure = g.timedOut(unmet, o.Timeout)
	default:
		return nil, err
	}
	if sc == nil {
		return nil, failure
	}
	details := Details{}
	for _, s := range sc.describe(sc.named(names)) {
		details.Services = append(details.Services, Awaited{s.Name, s.State, s.Health, s.DesiredRunning})
	}
	if parent.Err() == nil {
		details.Why = p.explain(parent, sc, unmet)
	}
	if failure.Hint == "" && len(details.Why) > 0 {
		failure.Hint = details.Why[0].Hint
	}
	return nil, failure.With(details)
}

// timedOut leaves the hint empty where that of the explanation is the true one.
func (g goal) timedOut(unmet []*service, after time.Duration) *Error {
	failure := Errorf("wait_timeout", "%s not %s after %s", subjects(namesOf(unmet)), g.condition, after)
	switch {
	case g.condition == UntilStopped:
		return failure.WithHint("A wait stops nothing; `kranz stop` does.")
	case len(unmet) > 0 && !unmet[0].active():
		return failure
	case g.condition == UntilUnhealthy:
		return failure.WithHint("`kranz health` shows what the probes see.")
	}
	return failure.WithHint("What is starting goes on; `kranz wait` waits longer, and `kranz why` says what holds it up.")
}

func subjects(names []string) string {
	if len(names) > 1 {
		return list(names) + " are"
	}
	return strings.TrimSpace(list(names) + " is")
}

// hopeless words the failure of a wait. A service's own failure comes before what it blocks.
func (sc *scene) hopeless(culprits []*service) *Error {
	slices.SortStableFunc(culprits, func(a, b *service) int { return len(sc.chain(a)) - len(sc.chain(b)) })
	s := culprits[0]
	switch cause := s.rec.Cause(); {
	case cause == nil:
		return Errorf("terminal_failure", "%s was stopped before it was ready", s.name())
	case s.rec.RestartDue():
		return Errorf("terminal_failure", "%s keeps crashing: it %s, after %d restarts", s.name(), cause.Message, s.rec.Restarts)
	case cause.Blocks():
		return Errorf("dependency_blocked", "%s %s", s.name(), cause.Message)
	default:
		return &Error{Code: "terminal_failure", Message: fmt.Sprint(s.name(), " ", cause.Message)}
	}
}

// exiting returns the exit that an availability rule is about to bring about, if any.
func (sc *scene) exiting() *Exit {
	for _, s := range sc.services {
		if exit := s.rec.Exit(s.inForce); exit != nil {
			return exit
		}
	}
	return nil
}

func sooner(a, b time.Duration) time.Duration {
	if a <= 0 || 0 < b && b < a {
		return b
	}
	return a
}
