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
	UntilStopped   Condition = "stopped"
)

// Conditions lists the conditions.
func Conditions() []Condition {
	return []Condition{UntilRunning, UntilReady, UntilHealthy, UntilUnhealthy, UntilStopped}
}

// Verdict is what a record says of a condition.
type Verdict int

// The verdicts.
const (
	NotYet Verdict = iota
	Met
	// Hopeless will not be met unless someone acts.
	Hopeless
)

const (
	// probation is how long a service that declares nothing must stay up to count as started.
	probation = 250 * time.Millisecond
	// crashLoop is how many restarts a start sits through when nothing limits them.
	crashLoop = 3
)

// Meets judges the condition of a wait. A stopped service is not hopeless: someone may be about to start it.
func (r *Record) Meets(c Condition) Verdict {
	var met bool
	switch c {
	case UntilRunning:
		met = r.HeldBy == "" && (r.Status() == StatusRunning || r.Status() == StatusUnhealthy)
	case UntilReady:
		met = r.ready()
	case UntilHealthy:
		met = r.ready() && !r.Unhealthy
	case UntilUnhealthy:
		met = r.State == Running && (r.Unhealthy || !r.Ready)
	case UntilStopped:
		met = !r.Live() && !r.Coming()
	}
	switch {
	case met:
		return Met
	case r.givenUp() && c != UntilStopped:
		return Hopeless
	}
	return NotYet
}

func (r *Record) ready() bool {
	return r.serving() || r.Phase() == PhaseCompleted || r.Phase() == PhaseIdle
}

// serving reports whether a run is in progress and ready.
func (r *Record) serving() bool {
	return r.State == Running && r.Ready && r.HeldBy == "" && !r.mainExited()
}

func (r *Record) givenUp() bool { return r.Phase() == PhaseFailed || r.Phase() == PhaseBlocked }

// Started judges a start that was asked for. If time alone will change the verdict, again says when.
func (r *Record) Started(now time.Time) (v Verdict, again time.Duration) {
	switch {
	case r.State == Backoff && r.Run.Completed:
		return Met, 0 // a job that `restart: always` repeats
	case r.serving() && !r.Rules.Detached && r.Rules.ReadyBy == "" && now.Sub(r.Run.StartedAt) < probation:
		return NotYet, probation - now.Sub(r.Run.StartedAt)
	case r.Phase() == PhaseStopped:
		return Hopeless, 0
	}
	return r.Meets(UntilReady), 0
}

// CrashLooping reports whether a service keeps failing, with no max_restarts to end that.
func (r *Record) CrashLooping() bool {
	return r.State == Backoff && r.Cause() != nil && r.Restarts >= crashLoop && r.Rules.Availability.MaxRestarts == 0
}

// Gate is a dependency as a launcher waits for it.
type Gate struct {
	config.Dependency
	// Key is that of the dependency's record.
	Key string `json:"key"`
	// Observed says that the dependency has no start command, and may come up at any time.
	Observed bool `json:"observed,omitempty"`
}

// Admits judges a gate at which another service waits for this one.
func (r *Record) Admits(gate Gate) Verdict {
	c := gate.Condition
	switch {
	case r.Pending(), r.HeldBy != "", r.State == Stopping:
		return NotYet
	case r.State == Running && r.admitsWhileRunning(c):
		return Met
	case r.State == Running, gate.Observed:
		return NotYet
	case r.State != Stopped && r.Run.ExitCode != nil:
		return r.admitsAfterRun(c)
	case r.State == Backoff:
		return NotYet
	}
	return Hopeless
}

func (r *Record) admitsWhileRunning(c config.Condition) bool {
	switch c {
	case config.Started:
		return r.Up() || !r.Rules.Detached
	case config.Healthy, config.LogReady:
		return r.serving()
	}
	// A detached service's command has completed once its resource is up.
	return r.Up()
}

func (r *Record) admitsAfterRun(c config.Condition) Verdict {
	var met bool
	switch c {
	case config.Started:
		met = true
	case config.Completed:
		met = r.State != Backoff || r.Rules.Availability.Restart == config.RestartAlways
	case config.CompletedSuccessfully:
		met = r.Run.Completed
	case config.Healthy, config.LogReady:
		logged := r.Rules.ReadyBy == ByLog && r.WasReady()
		undeclared := r.Rules.ReadyBy == "" || r.Rules.ReadyBy == ByPort
		met = r.Run.Completed && (logged || undeclared) || c == config.LogReady && logged && r.State != Backoff
		if !met && r.Rules.ReadyBy == ByLog && !r.Drained {
			return NotYet // the line may be among those still on their way
		}
	}
	switch {
	case met:
		return Met
	case r.State == Backoff:
		return NotYet
	}
	return Hopeless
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
		what = "exited before it was ready"
		cause.ExitCode = r.Run.ExitCode
	}
	cause.Message = "is blocked: its dependency " + name + " " + what
	return cause
}
