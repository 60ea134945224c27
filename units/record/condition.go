package record

import (
	"time"

	"kranz/translate/config"
)

// Condition is what a client can wait for.
type Condition string

// The conditions.
const (
	UntilRunning   Condition = "running"
	UntilReady     Condition = "ready"
	UntilHealthy   Condition = "healthy"
	UntilUnhealthy Condition = "unhealthy"
	UntilCompleted Condition = "completed"
	UntilStopped   Condition = "stopped"
)

// Conditions lists the conditions.
func Conditions() []Condition {
	return []Condition{UntilRunning, UntilReady, UntilHealthy, UntilUnhealthy, UntilCompleted, UntilStopped}
}

// Prospect is what a record says of a condition.
type Prospect int

// The prospects.
const (
	NotYet Prospect = iota
	Met
	// Never means that it will not be met unless someone acts.
	Never
)

// Meets judges the condition of a wait. A stopped service is not hopeless: someone may be about to start it.
func (r *Record) Meets(c Condition) Prospect {
	phase := r.Phase()
	var met bool
	switch c {
	case UntilRunning:
		met = !r.RestartDue() && !r.Looping() && (r.Status() == StatusRunning || r.Status() == StatusUnhealthy)
	case UntilReady, UntilHealthy:
		met = phase.Usable()
	case UntilUnhealthy:
		met = r.State == Running && phase != PhaseReady && phase != PhaseStopping
	case UntilCompleted:
		met = phase == PhaseCompleted || r.repeats()
	case UntilStopped:
		met = !r.Live() && !r.Coming()
	}
	switch {
	case met:
		return Met
	case c != UntilStopped && (phase == PhaseFailed || phase == PhaseBlocked):
		return Never
	}
	return NotYet
}

// repeats reports whether a job has ended well, and `restart: always` will run it again.
func (r *Record) repeats() bool {
	return r.State == Backoff && r.Run.Completed && !r.awaitsLine() && !r.RestartDue()
}

// Started judges a start that was asked for, which has also failed if the service is stopped.
func (r *Record) Started() Prospect {
	switch {
	case r.repeats():
		return Met
	case r.Phase() == PhaseStopped:
		return Never
	}
	return r.Meets(UntilReady)
}

const (
	// recovery is how long a start waits for a service that is unhealthy, as one is while it reloads.
	recovery = 5 * time.Second
	// crashesBeforeGivingUp lets a start outlast a service that needs a few tries.
	crashesBeforeGivingUp = 3
)

// Stuck reports whether a wait that began at a time should give up on a service that has
// not failed, but will not become ready by itself. If time alone will make it so, again says when.
func (r *Record) Stuck(began, now time.Time, ofStart bool) (stuck bool, again time.Duration) {
	switch {
	case r.Looping() && r.Loop.File != "":
		return r.Run.StartedAt.After(began) && r.Loop.Runs > changesInLoop, 0
	case r.RestartDue():
		return false, 0
	case r.Looping():
		// With max_restarts the service says itself how many tries it needs.
		crashedAgain := r.CrashedAt.After(began) || r.RestartAt.Sub(now) > recovery
		return r.Loop.Runs >= crashesBeforeGivingUp && r.Rules.Availability.MaxRestarts == 0 && crashedAgain, 0
	case r.restartFailed(), r.Phase() == PhaseStarting && r.Stalled:
		// A wait that follows an edit must give a reloader the time to notice it.
		left := began.Sub(now) + reloadTime
		return left <= 0, left
	case r.Phase() == PhaseUnhealthy && ofStart:
		left := max(began.Sub(now), r.Since.Sub(now)) + recovery
		return left <= 0, left
	}
	return false, 0
}

// Gate is a dependency as a launcher waits for it.
type Gate struct {
	config.Dependency
	// Key is that of the dependency's record.
	Key string `json:"key"`
	// Observed says that the dependency has no start command, and may come up at any time.
	Observed bool `json:"observed,omitempty"`
}

// WaitsForDependencies reports whether the start has gates to pass. A restart after a crash has passed them before.
func (q *Request) WaitsForDependencies() bool { return q.StartReason != Automatic && !q.SkipGates }

// MayBeStartingUnseen reports whether systemd could be starting the service though the record
// does not say so: in the middle of `systemctl restart`, or after the record was lost.
func (r *Record) MayBeStartingUnseen() bool {
	return r.Unit != "" && (r.State == Stopped || r.Restored)
}

// Admits judges a gate at which another service waits for this one.
func (r *Record) Admits(gate Gate) Prospect {
	switch {
	case r.Pending(), r.RestartDue(), r.State == Stopping, r.awaitsLine():
		return NotYet
	case r.State == Running && r.admitsWhileRunning(gate.Condition):
		return Met
	case r.State == Running, gate.Observed:
		return NotYet
	case r.State != Stopped && r.Run.ExitCode != nil && r.admitsAfterRun(gate.Condition):
		return Met
	case r.State == Backoff:
		return NotYet
	}
	return Never
}

func (r *Record) admitsWhileRunning(c config.Condition) bool {
	switch c {
	case config.Started:
		return r.HasResource() || !r.Rules.Detached
	case config.Healthy, config.LogReady:
		return r.Phase() == PhaseReady
	}
	// A detached service's command has completed once its resource is up.
	return r.HasResource()
}

func (r *Record) admitsAfterRun(c config.Condition) bool {
	switch c {
	case config.Started:
		return true
	case config.Completed:
		return r.State != Backoff || r.Rules.Availability.Restart == config.RestartAlways
	case config.CompletedSuccessfully:
		return r.Run.Completed
	}
	// A probe says nothing of a service that has ended, unless it was meant to end.
	return r.Run.Completed && (r.Rules.ReadyBy != ByProbe || r.Rules.MeantToEnd)
}

// Blocking returns the cause of a start that this dependency, which has that name, does not admit.
func (r *Record) Blocking(name string) *Cause {
	cause := &Cause{Type: DependencyFailed, Dependency: name}
	what := "is stopped"
	switch failure := r.Cause(); {
	case failure.Blocks():
		what = "is blocked"
	case failure != nil:
		what = failure.Message
		cause.ExitCode = failure.ExitCode
	case r.Phase() == PhaseCompleted:
		what = "has exited"
		cause.ExitCode = r.Run.ExitCode
	}
	cause.Message = BlockedPrefix + "its dependency " + name + " " + what
	return cause
}
