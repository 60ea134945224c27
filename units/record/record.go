// Package record is the state machine of one service or action. Apply takes a
// record and an event, and gives the next record and the effects to carry out.
// What a phase is, whether a condition is met, and what the monitor and the launcher
// make of what they see, is decided here and nowhere else. The package
// does no I/O and reads no clock.
//
// docs/architecture.md has the table of states and events.
package record

import (
	"time"

	"kranz/translate"
	"kranz/translate/config"
)

// State is where a target is in its life.
type State string

// The states.
const (
	// Stopped has never run, or was asked to stop.
	Stopped State = "stopped"
	// Queued has a Request, and its launcher waits for dependencies and prerequisites.
	Queued State = "queued"
	// Launching has a Request with a run number and a stream for its output.
	Launching State = "launching"
	// Running has a live Run. Readiness and health are part of this state.
	Running State = "running"
	// Stopping has a live Run that was asked to end.
	Stopping State = "stopping"
	// Backoff waits for systemd to restart it at RestartAt.
	Backoff State = "backoff"
	// Exited ended well and by itself.
	Exited State = "exited"
	// Failed ended badly or was refused, and its Run has the Cause.
	Failed State = "failed"
)

// Record is what is going on with one service or action.
type Record struct {
	Definition
	State State  `json:"state"`
	Unit  string `json:"unit,omitempty"`
	// LastNumber is the highest run number that has been given out.
	LastNumber int `json:"last_number,omitempty"`
	// LastEnded is the latest run that has ended in this runtime, and LastDrained the latest whose output has all been relayed.
	LastEnded   int `json:"last_ended,omitempty"`
	LastDrained int `json:"last_drained,omitempty"`

	// Request is a start that has not yet reached its command.
	Request *Request `json:"request,omitempty"`
	// Run is the latest run in this runtime.
	Run *Run `json:"run,omitempty"`
	Progress
	// Restarts counts automatic restarts since the last manual start.
	Restarts  int       `json:"restarts,omitempty"`
	RestartAt time.Time `json:"restart_at,omitzero"`
	Loop      Loop      `json:"loop,omitzero"`
	// CrashedAt is the last crash after which systemd was to restart it. StartRequestedAt is
	// the last start that someone asked for, who is taken to know of the crashes before it.
	CrashedAt        time.Time `json:"crashed_at,omitzero"`
	StartRequestedAt time.Time `json:"start_requested_at,omitzero"`
	// StoppingAt is when a live run was last asked to end.
	StoppingAt time.Time `json:"stopping_at,omitzero"`

	// StartedBy is whose the service or the action's run is, and StoppedBy who has asked for its end since.
	StartedBy Author `json:"started_by,omitzero"`
	StoppedBy Author `json:"stopped_by,omitzero"`

	// RestartOperation is the operation unit of a restart that has yet to start this service again.
	RestartOperation string `json:"restart_operation,omitempty"`
	// FileChange is set from the first sight of a change to a watched file until the service is started again or stopped.
	FileChange *FileChange `json:"file_change,omitempty"`
	// OnDemandOpen says that systemd holds the service's on_demand port.
	OnDemandOpen bool `json:"on_demand_open,omitempty"`
	// WatchError is why changes to the service's files may go unnoticed.
	WatchError string `json:"watch_error,omitempty"`
}

// Definition says whose record it is, and by which rules that runs.
type Definition struct {
	Target Target `json:"target"`
	// ServiceID and Fingerprint identify the service's configuration, or the action's invocation.
	ServiceID   string `json:"service_id,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	// OwnDigest is as in config.Service.
	OwnDigest string `json:"own_digest,omitempty"`
	Rules     Rules  `json:"rules,omitzero"`
}

// Request is a start on its way.
type Request struct {
	Initiator
	By        Author    `json:"by,omitzero"`
	At        time.Time `json:"at"`
	SkipGates bool      `json:"skip_gates,omitempty"`
	// Operation is the unit of the restart that made the request, if one did.
	Operation string `json:"operation,omitempty"`
	// Waiting names the dependency or prerequisite that holds the start up.
	Waiting string `json:"waiting,omitempty"`
	// WaitingForPort is a declared port that the last run's container has yet to give up.
	WaitingForPort int `json:"waiting_for_port,omitempty"`
	// Run is the number of the coming run, from Launching on.
	Run int `json:"run,omitempty"`
	// LauncherKilled says that the launcher was killed and its unit must be started again.
	LauncherKilled bool `json:"launcher_killed,omitempty"`
}

// Progress is how far the latest run has come. Each run starts it afresh.
type Progress struct {
	// Cgroup is the unit's, relative to the root.
	Cgroup string `json:"cgroup,omitempty"`
	// DirIdentity tells the directory that a service was started in from a later one at the same path.
	DirIdentity string `json:"dir_identity,omitempty"`
	// ClientPID is the client on whose terminal an interactive action runs.
	ClientPID int `json:"client_pid,omitempty"`
	// Forwarded says that a container's forwarder has held one of its ports. That can outlast the run.
	Forwarded bool `json:"forwarded,omitempty"`
	// Resource is what is known of a detached service's resource.
	Resource Resource `json:"resource,omitempty"`
	// StatusUnanswered says that its status command has stopped giving answers.
	StatusUnanswered bool `json:"status_unanswered,omitempty"`

	Health
	// Printed has the first address that it has printed for each port.
	Printed []config.LocalURL `json:"printed,omitempty"`

	// MainExit is how the main process ended, while its unit has yet to.
	MainExit *Ending `json:"main_exit,omitempty"`
	// ExpectedRestart says how to take the next launcher that no client has asked for.
	ExpectedRestart ExpectedRestart `json:"expected_restart,omitempty"`
	// Leftovers says that processes outlived the command, and were ended.
	Leftovers bool `json:"leftovers,omitempty"`
	// Restored says that the record was lost, and rebuilt from history and from systemd.
	Restored bool `json:"restored,omitempty"`
}

// Resource is how far the resource of a detached service's live run has come.
type Resource string

// A resource is neither of these while its start command runs.
const (
	// ResourceStarted has had its start command succeed.
	ResourceStarted Resource = "started"
	// ResourceConfirmed has been seen up by its status command.
	ResourceConfirmed Resource = "confirmed"
)

// ExpectedRestart is a start that systemd may make by itself after a run has ended.
type ExpectedRestart string

// The expected restarts.
const (
	// RestartOverLimit is an automatic restart past max_restarts, which the launcher must refuse.
	RestartOverLimit ExpectedRestart = "restart_over_limit"
	// RestartBySystemctl is the second half of `systemctl restart`, whose first looks like any stop.
	RestartBySystemctl ExpectedRestart = "restart_by_systemctl"
)

// New returns the record of a target to which nothing has happened.
func New(t Target) *Record { return &Record{Definition: Definition{Target: t}, State: Stopped} }

// Define returns the definition of a service.
func Define(s *config.Service, fingerprint string) Definition {
	return Definition{Target: ServiceTarget(s.Name), ServiceID: s.ID, Fingerprint: fingerprint, OwnDigest: s.OwnDigest, Rules: RulesOf(s)}
}

// DefineAction returns the definition of one run of an action.
func DefineAction(a *config.Action, i config.Invocation) Definition {
	i.Command.ShownEnv = nil // an edit of .env must not run a prerequisite again
	return Definition{Target: ActionTarget(a), Fingerprint: translate.Fingerprint(a.ID(), i.Command, i.Env), Rules: Rules{Timeout: i.Command.Timeout}}
}

// Valid reports whether the record's fields fit its state, as they do after any Apply.
func (r *Record) Valid() bool {
	if r.Pending() != (r.Request != nil) || r.Live() != (r.Run != nil && r.Run.Live) || r.RunNumber() > r.LastNumber {
		return false
	}
	switch r.State {
	case Stopped, Running, Stopping:
		return true
	case Queued, Launching:
		return (r.Request.Run != 0) == (r.State == Launching)
	case Backoff, Exited:
		return r.Run != nil
	case Failed:
		return r.Run != nil && r.Run.Cause != nil
	}
	return false
}

// Pending reports whether a start has yet to reach its command.
func (r *Record) Pending() bool { return r.State == Queued || r.State == Launching }

// Live reports whether a run is in progress.
func (r *Record) Live() bool { return r.State == Running || r.State == Stopping }

// InRun reports whether the run in progress is this one.
func (r *Record) InRun(number int) bool { return r.Live() && r.Run.Number == number }

// Active reports whether the target runs or is on its way to.
func (r *Record) Active() bool { return r.Live() || r.Pending() || r.State == Backoff }

// ActiveOrRestarting also holds between the stop and the start of a restart.
func (r *Record) ActiveOrRestarting() bool { return r.Active() || r.RestartOperation != "" }

// Debugging reports whether `kranz debug` has the service now.
func (r *Record) Debugging() bool { return r.Rules.Debugged && r.Active() }

// Coming reports whether a new run will begin with no further command.
func (r *Record) Coming() bool { return r.Pending() || r.State == Backoff || r.RestartDue() }

// HasResource reports whether a detached service's start command is over and its resource exists.
func (r *Record) HasResource() bool { return r.Resource != "" }

// ExpectsUnit reports whether the record is true only while Unit is busy.
func (r *Record) ExpectsUnit() bool {
	if r.Live() {
		return !r.HasResource() && r.ClientPID == 0
	}
	return r.Active()
}

// Interrupted reports whether the latest run of an action ended before its
// command began, because whoever was starting it was killed.
func (r *Record) Interrupted() bool {
	return r.State == Failed && r.Run.PID == 0 && (r.Run.Cause.Type == Lost || r.Run.Cause.Signal != "")
}

// WasReady reports whether the latest run has ever been ready.
func (r *Record) WasReady() bool { return r.Run != nil && !r.Run.ReadyAt.IsZero() }

// RunNumber returns the latest run's number, or 0.
func (r *Record) RunNumber() int {
	if r.Run == nil {
		return 0
	}
	return r.Run.Number
}

// Cause returns why the target is down, or nil if it is not, or was simply stopped.
func (r *Record) Cause() *Cause {
	if r.State == Failed || r.restartingItself() {
		return r.Run.Cause
	}
	return nil
}

// restartingItself reports whether a restart policy is at work.
func (r *Record) restartingItself() bool {
	return r.State == Backoff || r.Pending() && r.Request.StartReason == Automatic && r.Run != nil
}

// clone copies all that an event may write to. Causes and lists are replaced whole, never edited.
func (r *Record) clone() Record {
	c := *r
	if r.Request != nil {
		c.Request = new(*r.Request)
	}
	if r.Run != nil {
		c.Run = new(*r.Run)
	}
	return c
}
