package live

import (
	"time"

	"kranz/translate/config"
	"kranz/units/state"
)

// Record is what is going on with one service or action. Whether its unit
// still exists is systemd's to say; see ExpectsUnit.
type Record struct {
	Target state.Target `json:"target"`
	// ServiceID and Fingerprint identify the definition in the target's Spec.
	ServiceID   string `json:"service_id,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Detached    bool   `json:"detached,omitempty"`
	Unit        string `json:"unit,omitempty"`

	// Request is a start that has not yet reached its command.
	Request *Request `json:"request,omitempty"`
	// Run is the latest run in this runtime.
	Run *state.Run `json:"run,omitempty"`
	// Restarts counts automatic restarts since the last manual start.
	Restarts int `json:"restarts,omitempty"`
	// RestartAt is set while systemd waits out the backoff.
	RestartAt time.Time `json:"restart_at,omitzero"`
	// Operation is the unit of a restart that has yet to start this service again.
	Operation string `json:"operation,omitempty"`
	// Armed says that systemd holds the service's on_demand port.
	Armed bool `json:"armed,omitempty"`
	// WatchError is why changes to the service's files may go unnoticed.
	WatchError string `json:"watch_error,omitempty"`

	Progress
}

// Progress is how far the latest run has come. Each run starts it afresh.
type Progress struct {
	// Cgroup is the unit's, relative to the root.
	Cgroup string `json:"cgroup,omitempty"`
	// ClientPID is the client on whose terminal an interactive action runs.
	ClientPID int `json:"client_pid,omitempty"`
	// Foreign are the inodes of strangers' listeners that were there before the run.
	Foreign []uint64 `json:"foreign,omitempty"`
	// Up says that a detached service's start command is over and its resource exists.
	Up bool `json:"up,omitempty"`
	// Confirmed says that its status command has seen it up in this run, and
	// Unsure that the command has stopped giving answers.
	Confirmed bool `json:"confirmed,omitempty"`
	Unsure    bool `json:"unsure,omitempty"`

	// ReadyAt is when the run first became ready.
	Ready         bool      `json:"ready,omitempty"`
	ReadyAt       time.Time `json:"ready_at,omitzero"`
	Unhealthy     bool      `json:"unhealthy,omitempty"`
	DetectedPorts []int     `json:"detected_ports,omitempty"`

	// Stopping says that someone asked the run to end.
	Stopping bool `json:"stopping,omitempty"`
	// Leftovers says that processes outlived the command, and were ended.
	Leftovers bool `json:"leftovers,omitempty"`
	// Spent says that systemd's next automatic restart is past max_restarts.
	Spent bool `json:"spent,omitempty"`
	// Drained says that all the output of the ended run has been relayed.
	Drained bool `json:"drained,omitempty"`
	// Dismissed says that the service was stopped after its run had ended.
	Dismissed bool `json:"dismissed,omitempty"`
}

// Request is a start on its way.
type Request struct {
	state.Initiator
	At        time.Time `json:"at"`
	SkipGates bool      `json:"skip_gates,omitempty"`
	// Operation is the unit of the restart that made the request, if one did.
	Operation string `json:"operation,omitempty"`
	// Waiting names the dependency or prerequisite that holds the start up.
	Waiting string `json:"waiting,omitempty"`
	// Run is the number that the launcher has taken, if it has come that far.
	Run int `json:"run,omitempty"`
	// Orphaned says that the launcher was killed and its unit must be started again.
	Orphaned bool `json:"orphaned,omitempty"`
}

// ExternalRequest returns the request of a start that kranz did not make.
func ExternalRequest() *Request {
	return &Request{At: time.Now(), Initiator: state.Initiator{Surface: state.Unattended, StartReason: state.External}}
}

// Phase is the one word that says how a service is doing.
type Phase string

// The phases.
const (
	Waiting    Phase = "waiting"
	Starting   Phase = "starting"
	Ready      Phase = "ready"
	Unhealthy  Phase = "unhealthy"
	Restarting Phase = "restarting"
	Stopping   Phase = "stopping"
	Stopped    Phase = "stopped"
	Completed  Phase = "completed"
	Failed     Phase = "failed"
	Blocked    Phase = "blocked"
	Idle       Phase = "idle"
	Unknown    Phase = "unknown"
)

// Define says which service, by which definition, the record is of.
func (r *Record) Define(c *Config, s *config.Service) {
	r.Target, r.ServiceID, r.Fingerprint = state.ServiceTarget(s.Name), s.ID, c.Fingerprints[s.Name]
	r.Detached = s.Supervision == config.Detached
}

// clone copies all that a change may write to. Causes and lists are replaced whole, never edited.
func (r *Record) clone() *Record {
	c := *r
	if r.Request != nil {
		c.Request = new(*r.Request)
	}
	if r.Run != nil {
		c.Run = new(*r.Run)
	}
	return &c
}

// Live reports whether a run is in progress.
func (r *Record) Live() bool { return r.Run != nil && r.Run.Live }

// InRun reports whether the run in progress is this one.
func (r *Record) InRun(number int) bool { return r.Live() && r.Run.Number == number }

// RestartDue reports whether systemd is about to start the service again.
func (r *Record) RestartDue() bool { return !r.RestartAt.IsZero() }

// Active reports whether the target runs or is on its way to.
func (r *Record) Active() bool { return r.Live() || r.Request != nil || r.RestartDue() }

// Coming reports whether a new run will begin with no further command.
func (r *Record) Coming() bool { return r.Request != nil || r.RestartDue() || r.Operation != "" }

// ExpectsUnit reports whether the record is true only while Unit is active.
func (r *Record) ExpectsUnit() bool {
	return r.Request != nil || r.RestartDue() || r.Live() && !r.Up && r.ClientPID == 0
}

// Interrupted reports whether the latest run of an action ended before its
// command began, because whoever was starting it was killed.
func (r *Record) Interrupted() bool {
	return r.Run != nil && r.Run.PID == 0 && r.Run.Cause != nil && (r.Run.Cause.Type == state.Lost || r.Run.Cause.Signal != "")
}

// RunNumber returns the latest run's number, or 0.
func (r *Record) RunNumber() int {
	if r.Run == nil {
		return 0
	}
	return r.Run.Number
}

// Cause returns why the target is down, or nil if it is not, or was simply stopped.
func (r *Record) Cause() *state.Cause {
	if r.Run == nil || r.Dismissed || r.Request != nil && r.Request.StartReason != state.Automatic {
		return nil
	}
	return r.Run.Cause
}

// State returns a service's state or an action's status.
func (r *Record) State() state.Status {
	switch {
	case r.Target.Kind == state.ActionKind && r.Run == nil:
		return state.NeverRun
	case r.Target.Kind == state.ActionKind:
		return r.Run.Status
	case r.Live() && r.Stopping:
		return state.Stopping
	case r.Unsure:
		return state.Unknown
	case r.Request != nil, r.Live() && r.Detached && !r.Up:
		return state.Starting
	case r.Live() && r.Unhealthy:
		return state.Unhealthy
	case r.Live():
		return state.Running
	}
	return state.Stopped
}

// Phase returns a service's phase.
func (r *Record) Phase() Phase {
	switch {
	case r.Operation != "":
		return Restarting
	case r.Request != nil && r.Request.Waiting != "":
		return Waiting
	case r.RestartDue(), r.Request != nil && r.Request.StartReason == state.Automatic:
		return Restarting
	case r.Request != nil:
		return Starting
	case r.Live() && r.Stopping:
		return Stopping
	case r.Unsure:
		return Unknown
	case r.Live():
		return r.livePhase()
	case r.Cause().Blocks():
		return Blocked
	case r.Cause() != nil:
		return Failed
	case r.Armed:
		return Idle
	case r.Run != nil && r.Run.Completed && !r.Dismissed:
		return Completed
	}
	return Stopped
}

func (r *Record) livePhase() Phase {
	switch {
	case r.Unhealthy, !r.Ready && !r.ReadyAt.IsZero():
		return Unhealthy
	case r.Ready:
		return Ready
	}
	return Starting
}

// SetReady records a verdict on readiness.
func (r *Record) SetReady(ready bool) {
	r.Ready = ready
	if ready && r.ReadyAt.IsZero() {
		r.ReadyAt = time.Now()
	}
}
