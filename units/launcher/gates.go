package launcher

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
)

// verdict is what a dependency's record says of a condition.
type verdict int

const (
	pending verdict = iota
	met
	// unmeetable holds unless systemd is about to start the dependency again.
	unmeetable
)

// passGates waits until every dependency has met its condition, and fails as soon as any cannot.
func (l *launcher) passGates(ctx context.Context) error {
	for open := l.spec.Gates; len(open) > 0; {
		// Each waiter hears of one dependency, or a large start would wake all of them
		// for every change. The others are looked at now and then.
		first := open[0]
		if err := l.rt.Prepare(first.Key); err != nil {
			return err
		}
		shown := false
		err := l.rt.TargetBell(first.Key).Await(ctx, func() (done bool, again time.Duration, err error) {
			if open, again, err = l.check(ctx, open); err != nil || len(open) == 0 || open[0] != first {
				return true, 0, err
			}
			if !shown {
				shown, err = true, l.waitingFor(first.Service)
			}
			if len(open) > 1 && again == 0 {
				again = 100 * time.Millisecond
			}
			return false, again, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// check is stillOpen, but it records a refusal under the runtime's lock. Otherwise a
// start that tries the dependency again could take this service for one still waiting.
func (l *launcher) check(ctx context.Context, gates []live.Gate) (open []live.Gate, again time.Duration, err error) {
	if open, again, err = l.stillOpen(ctx, gates); err == nil {
		return open, again, nil
	}
	unlock, err := l.rt.Lock(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer unlock()
	if open, again, err = l.stillOpen(ctx, gates); err == nil {
		return open, again, nil
	}
	return nil, 0, cmp.Or(l.refuse(err), errWithdrawn)
}

// stillOpen returns the gates that have yet to be passed, and when to look again if no bell will say.
func (l *launcher) stillOpen(ctx context.Context, gates []live.Gate) (open []live.Gate, again time.Duration, err error) {
	for _, gate := range gates {
		dependency := l.rt.Record(gate.Key)
		v := judge(gate.Condition, dependency, l.definition(gate))
		if v == unmeetable && dependency.Cause() == nil && l.restarting(ctx, dependency) {
			v, again = pending, 100*time.Millisecond
		} else if v == unmeetable {
			// Its new launcher may have come and said so while systemd was being asked.
			dependency = l.rt.Record(gate.Key)
			v = judge(gate.Condition, dependency, l.definition(gate))
		}
		switch v {
		case unmeetable:
			return nil, 0, refusal{blockedBy(gate, dependency)}
		case pending:
			open = append(open, gate)
		}
	}
	return open, again, nil
}

// definition returns a function that reads a dependency's definition, which few verdicts need.
func (l *launcher) definition(gate live.Gate) func() *config.Service {
	return func() *config.Service {
		if spec, err := l.rt.Spec(gate.Key); err == nil {
			return spec.Service
		}
		if cfg, err := l.rt.Config(); err == nil && cfg.Project.Service(gate.Service) != nil {
			return cfg.Project.Service(gate.Service)
		}
		return &config.Service{Lifecycle: config.Lifecycle{Start: &config.Command{}}}
	}
}

// restarting reports whether a stopped dependency is in the middle of `systemctl restart`.
func (l *launcher) restarting(ctx context.Context, dependency *live.Record) bool {
	if dependency.Unit == "" || dependency.Phase() == live.Completed {
		return false
	}
	conn, err := l.project.Systemd(ctx)
	if err != nil {
		return false
	}
	listed, _ := conn.List(ctx, translate.Literal(dependency.Unit))
	return len(listed) == 1 && (listed[0].JobType == "start" || listed[0].JobType == "restart" || listed[0].ActiveState == "activating")
}

func judge(condition config.Condition, r *live.Record, definition func() *config.Service) verdict {
	if r.Request != nil || r.Operation != "" || r.Live() && r.Stopping {
		return pending
	}
	if r.Live() {
		if condition == config.Started && (r.Up || !r.Detached) || (condition == config.Healthy || condition == config.LogReady) && r.Ready ||
			// A detached service's command has completed once its resource is up.
			r.Up && (condition == config.Completed || condition == config.CompletedSuccessfully) {
			return met
		}
		return pending
	}

	def := definition()
	if def.Lifecycle.Start == nil {
		return pending // it is only observed, and may come up at any time
	}
	ran := r.Run != nil && r.Run.ExitCode != nil && !r.Stopping && !r.Dismissed
	if ran {
		switch condition {
		case config.Started:
			return met
		case config.Completed:
			if !r.RestartDue() || def.Availability.Restart == config.RestartAlways {
				return met
			}
		case config.CompletedSuccessfully:
			if r.Run.Completed {
				return met
			}
		case config.Healthy, config.LogReady:
			logged := def.ReadyLogLine != "" && !r.ReadyAt.IsZero()
			if r.Run.Completed && (logged || !live.DeclaresReadiness(def)) || condition == config.LogReady && logged && !r.RestartDue() {
				return met
			}
			if def.ReadyLogLine != "" && !r.Drained {
				return pending // the line may be among those still on their way
			}
		}
	}
	if r.RestartDue() {
		return pending
	}
	return unmeetable
}

func blockedBy(gate live.Gate, dependency *live.Record) *state.Cause {
	cause := &state.Cause{Type: state.DependencyFailed, Dependency: gate.Service}
	what := "is stopped"
	switch failure := dependency.Cause(); {
	case failure.Blocks():
		what = "is blocked"
	case failure != nil:
		what, cause.ExitCode = failure.Message, failure.ExitCode
	case dependency.Phase() == live.Completed:
		what, cause.ExitCode = "exited before it was ready", dependency.Run.ExitCode
	}
	cause.Message = fmt.Sprintf("is blocked: its dependency %s %s", gate.Service, what)
	return cause
}
