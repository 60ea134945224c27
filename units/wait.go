package units

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"time"

	"kranz/units/assess"
	"kranz/units/checkout"
	"kranz/units/doctor"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// DefaultStartWait bounds AwaitReady, unless that is told.
const DefaultStartWait = 2 * time.Minute

// WaitOptions adjust a wait.
type WaitOptions struct {
	Timeout time.Duration
	// Progress, if set, is shown the services each time they may have changed.
	Progress func([]report.Service)
}

// Waited is the end of a successful wait.
type Waited struct {
	Condition  record.Condition `json:"condition"`
	Generation int              `json:"generation"`
	Services   []report.Service `json:"services"`
	Cursor     int              `json:"cursor"`
	// Matches has the line that each service printed for a LineWait.
	Matches []logs.Event `json:"matches,omitempty"`
}

// Awaited is a service as a failed wait left it.
type Awaited struct {
	Name           string              `json:"name"`
	State          report.ServiceState `json:"state"`
	Health         assess.Health       `json:"health"`
	DesiredRunning bool                `json:"desired_running"`
}

// Wait returns once all the selected services meet a condition.
func (p *Project) Wait(ctx context.Context, selectors []string, condition record.Condition, o WaitOptions) (*Waited, error) {
	if !slices.Contains(record.Conditions(), condition) {
		return nil, fault.New(fault.InvalidCondition, "%q is not a condition", condition).WithHint("Use one of %s.", fault.Join(record.Conditions()))
	}
	obs, chosen, err := p.ObserveSelected(ctx, selectors)
	if err != nil {
		return nil, err
	}
	if len(selectors) == 0 && condition != record.UntilStopped {
		chosen = plan.Filter(chosen, func(s *plan.Service) bool { return !s.Configured.Disabled || s.Active() })
	}
	if len(selectors) == 0 && condition == record.UntilCompleted {
		chosen = plan.Filter(chosen, func(s *plan.Service) bool { return s.InForce.MeantToEnd() })
	}
	names := plan.Names(chosen)
	o.Timeout = cmp.Or(o.Timeout, report.DefaultWait)
	if obs.Engine != nil {
		obs, err = p.await(ctx, obs.Engine, engine.Goal{Services: names, Condition: condition}, names, o)
	} else {
		err = p.NotRunning(ctx)
	}
	if HasCode(err, fault.RuntimeNotFound) && condition == record.UntilStopped {
		obs, err = p.Observe(ctx)
	}
	if err != nil {
		return nil, err
	}
	return p.waited(obs, condition, names, nil), nil
}

func (p *Project) waited(obs *report.Observation, condition record.Condition, names []string, matches []logs.Event) *Waited {
	cursor, _ := p.State(obs.Engine).Cursor() // 0 replays everything, which is safe
	return &Waited{Condition: condition, Generation: obs.Generation, Services: obs.Describe(obs.Named(names)), Cursor: cursor, Matches: matches}
}

// AwaitReady returns once each service that an outcome's request selected or needed is
// ready, completed or idle. It fails as soon as one cannot be, saying why.
func (p *Project) AwaitReady(ctx context.Context, outcome *Outcome, o WaitOptions) ([]report.Service, error) {
	o.Timeout = cmp.Or(o.Timeout, DefaultStartWait)
	shown := outcome.Plan.Targets
	goal := engine.Goal{Services: plan.Names(outcome.Plan.Await), Condition: record.UntilReady, OfStart: true}
	obs, err := p.await(ctx, outcome.engine, goal, shown, o)
	if errors.Is(err, live.ErrGone) {
		if exit := p.Exit(outcome.Session.ID); exit != nil {
			return p.afterExit(ctx, exit, shown)
		}
	}
	if e, ok := errors.AsType[*Error](err); ok && e.Details != nil && len(e.Details.Why) > 0 {
		nameRefusal(e)
	}
	if err != nil {
		return nil, err
	}
	obs.WarnOfSetup(obs.Named(shown))
	started := obs.Named(outcome.Started)
	obs.WarnOfErrors(ctx, started)
	for _, s := range started {
		awaitAddress(ctx, obs.Runtime, s)
		if daemon := s.Record.ExistingDaemon; daemon != "" {
			p.Warn.Printf("%s is answered by %s, which was there before its start; a lifecycle.status command would tell if that is the right one", s.Name(), daemon)
		}
		if s.Record.Leftovers {
			p.Warn.Printf("%s has exited, and %s", s.Name(), record.LeftoversNote)
		}
	}
	return obs.Describe(obs.Named(shown)), nil
}

// bannerTime is how long a server that is ready may still be at work on the line with its address.
const bannerTime = 100 * time.Millisecond

// awaitAddress adds to a service's record the address that it prints as it becomes ready. Vite does that
// a few milliseconds after it has opened its port. A server that has gone idle is not waited for.
func awaitAddress(ctx context.Context, rt *live.Runtime, s *plan.Service) {
	r := *s.Record
	s.Record = &r
	for len(r.Answering) > 0 && r.URL(s.InForce) == "" {
		busy := r.Cgroup != "" && time.Since(r.Run.ReadyAt) < bannerTime &&
			slices.ContainsFunc(proc.Threads(filepath.Join(rt.Manager.CgroupRoot, r.Cgroup)), func(thread int) bool { return proc.Stat(thread).Runnable })
		logs.AwaitRelay(ctx, rt, []*plan.Service{s})
		r.Printed = rt.Record(s.Key()).Printed
		if !busy || live.Pause(ctx, 2*time.Millisecond) != nil {
			return
		}
	}
}

// afterExit answers a wait whose runtime was ended by an availability rule.
func (p *Project) afterExit(ctx context.Context, exit *record.Exit, names []string) ([]report.Service, error) {
	obs, err := p.Observe(ctx)
	if err != nil {
		return nil, err
	}
	if exit.Code == 0 {
		p.Warn.Printf("%s has ended, and the runtime with it", exit.Service)
		return obs.Describe(obs.Named(names)), nil
	}
	why, _ := p.Why(ctx, report.WhyQuery{Selectors: []string{exit.Service}, AtOnce: true}) // the failure is the answer, with or without it
	failure := fault.New(fault.TerminalFailure, "%s ended the runtime with exit code %d", exit.Service, exit.Code).
		WithHint("%v has its output.", fault.Try(fault.Logs, exit.Service)).With(fault.Facts{Service: exit.Service, ExitCode: &exit.Code})
	return nil, withDetails(failure, Details{Why: why})
}

// nameRefusal gives a start that was refused the code and facts of its root cause.
func nameRefusal(e *Error) {
	chain := e.Details.Why[0].Chain
	root := chain[len(chain)-1]
	switch cause := root.Cause; {
	case cause == nil || e.Code == fault.WaitTimeout:
	case cause.Type == record.PrerequisiteFailed:
		e.Code = fault.PrerequisiteFailed
		e.Details.Facts = fault.Facts{Service: root.Service, Action: cause.Action, Run: cause.ActionRun}
	case cause.Type == record.PortConflict:
		e.Code = fault.PortConflict
		e.Details.Facts = fault.Facts{Service: root.Service, Port: cause.Port, PID: cause.PID, Process: cause.Process}
		held, _ := doctor.InspectPorts([]int{cause.Port}, nil) // the cause has the essentials
		if len(held) == 1 && held[0].InUse {
			e.Details.Command = held[0].Listener.Command
			e.Details.OwnerService = held[0].Service
			e.Details.External = &held[0].External
		}
	}
}

var errWaitTimeout = errors.New("the wait timed out")

// waitAtMost is the frame of every wait. It returns errWaitTimeout if limit, unless that is 0,
// has cut the wait short, and a wait_cancelled if ctx has.
func waitAtMost(ctx context.Context, limit time.Duration, wait func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, cmp.Or(limit, math.MaxInt64))
	defer cancel()
	switch err := wait(bounded); {
	case err == nil || bounded.Err() == nil:
		return err
	case ctx.Err() == nil:
		return errWaitTimeout
	}
	return fault.New(fault.WaitCancelled, "the wait was cancelled").WithHint("Nothing else was; %v shows how things stand.", fault.Try(fault.Status))
}

// await waits for a goal, shows progress some services, and explains a failure.
func (p *Project) await(ctx context.Context, e *engine.Engine, goal engine.Goal, shown []string, o WaitOptions) (*report.Observation, error) {
	var progress func(*engine.Snapshot)
	if o.Progress != nil {
		progress = func(snap *engine.Snapshot) { o.Progress(p.ObservedInWait(e, snap).Describe(snap.Named(shown))) }
	}
	var last engine.Awaited
	err := waitAtMost(ctx, o.Timeout, func(ctx context.Context) (err error) {
		ctx, stop := e.WatchLocks(ctx, false)
		defer stop()
		last, err = e.Await(ctx, goal, progress)
		return err
	})
	obs := p.ObservedInWait(e, last.Snapshot)

	var failure *fault.Error
	blamed := last.Unmet
	switch {
	case err == nil && len(last.Removed) > 0:
		failure = fault.New(fault.TerminalFailure, "%s no longer in the configuration", fault.ListAre(last.Removed)).
			WithHint("%v lists what is.", fault.Try(fault.Services))
	case err == nil && len(last.Unmet) == 0:
		obs.WarnOfMonitor(ctx)
		return obs, nil
	case err == nil:
		blamed = last.Culprits
		// A service's own failure comes before what it blocks.
		slices.SortStableFunc(blamed, func(a, b *plan.Service) int { return len(obs.Chain(a)) - len(obs.Chain(b)) })
		failure = blame(obs, blamed[0])
	case fault.Is(err, fault.WaitCancelled):
		failure = checkout.Classify(err)
	case errors.Is(err, errWaitTimeout):
		failure = timedOut(goal.Condition, last.Unmet, o.Timeout)
	default:
		return nil, err
	}
	if last.Snapshot == nil {
		return nil, failure
	}
	var details Details
	for _, s := range obs.Describe(obs.Named(goal.Services)) {
		details.Services = append(details.Services, Awaited{s.Name, s.State, s.Health, s.DesiredRunning})
	}
	if ctx.Err() == nil {
		details.Why = append(obs.Explain(ctx, blamed), obs.ExplainMonitor(ctx)...)
	}
	if failure.Hint.IsZero() && len(details.Why) > 0 {
		failure.Hint = details.Why[0].Hint
	}
	return nil, withDetails(failure, details)
}

// timedOut leaves the hint empty where that of the explanation is the true one.
func timedOut(condition record.Condition, unmet []*plan.Service, after time.Duration) *fault.Error {
	failure := fault.New(fault.WaitTimeout, "%s not %s after %s", fault.ListAre(plan.Names(unmet)), condition, after)
	switch {
	case condition == record.UntilStopped:
		return failure.WithHint("A wait stops nothing; %v does.", fault.Try(fault.Stop))
	case len(unmet) > 0 && !unmet[0].Active():
		return failure
	case condition == record.UntilUnhealthy:
		return failure.WithHint("%v shows what the probes see.", fault.Try(fault.Health))
	}
	return failure.WithHint("What is starting goes on; %v waits longer, and %v says what holds it up.", fault.Try(fault.Wait), fault.Try(fault.Why))
}

// blame words the failure of a wait for which a service is to blame.
func blame(obs *report.Observation, s *plan.Service) *fault.Error {
	switch {
	case s.Record.Phase() == record.PhaseStopped:
		return fault.New(fault.TerminalFailure, "%s was stopped before it was ready", s.Name())
	case s.Record.Cause().Blocks():
		return fault.New(fault.DependencyBlocked, "%s %s", s.Name(), obs.Assess(s).Sentence())
	}
	return fault.New(fault.TerminalFailure, "%s %s", s.Name(), obs.Assess(s).Sentence())
}

// AwaitBlockedExit returns the error of a service that is to end the runtime by its
// exit_on_end, once it can no longer run. It returns nil if ctx or the runtime ends first.
func (o *Outcome) AwaitBlockedExit(ctx context.Context) error {
	var enders []string
	for _, name := range o.Plan.Targets {
		if s := o.Config.Project.Service(name); s != nil && s.Availability.ExitOnEnd {
			enders = append(enders, name)
		}
	}
	if enders == nil {
		return nil
	}
	last, err := o.engine.Await(ctx, engine.Goal{Services: enders, Condition: record.UntilCompleted, OfStart: true, Endless: true}, nil)
	if err != nil || last.Blocked == nil {
		return nil
	}
	culprit := last.Culprits[0]
	reason := "is stopped"
	if cause := culprit.Record.Cause(); cause != nil {
		reason = cause.Message
	} else if culprit.Active() {
		reason = "does not become ready"
	}
	return fault.New(fault.TerminalFailure, "%s was to end the runtime, and can no longer run: %s %s", last.Blocked.Name(), culprit.Name(), reason).
		WithHint("%v has the output.", fault.Try(fault.Logs))
}
