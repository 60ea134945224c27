package record

import (
	"time"

	"kranz/translate/config"
)

// Event is something that has happened to a target.
type Event interface{ event() }

// InRun is the number of the run that an event is about. Such an event changes nothing once another run has begun.
type InRun int

func (InRun) event() {}

func (n InRun) number() int { return int(n) }

// What clients and operations do.
type (
	// StartRequested is a start of a service, whose Unit is about to be created.
	StartRequested struct {
		Definition Definition
		Unit       string
		Request    Request
		// InBackoff says that the service was in its backoff when the start was planned. systemd
		// may have begun its next run since, which the start has then stopped.
		InBackoff bool
	}
	// ActionRequested opens a run of an action.
	ActionRequested struct {
		Definition Definition
		// Runtime is the name from which the run's unit gets its own.
		Runtime string
		// Run has the initiator, the parameters and the preview.
		Run Run
		By  Author
		// ClientPID is set for an interactive action, which has no unit.
		ClientPID int
	}
	// StopRequested comes before systemd is asked for the stop. That of a restart has no author.
	StopRequested struct{ By Author }
	// StopFinished says that the stop of a run, or of its backoff, has succeeded.
	StopFinished struct{ InRun }
	// StopFailed says that the run goes on.
	StopFailed struct{ InRun }
	// RestartBegan names the operation that will stop the service and start it again. An empty Operation calls that off.
	RestartBegan struct {
		Target    Target
		Operation string
	}
	// OnDemandOpened says that systemd holds the service's on_demand port. An earlier failure is over.
	OnDemandOpened struct {
		Target Target
		By     Author
	}
	// OnDemandClosed says that it no longer does.
	OnDemandClosed struct{}
	// RuntimeEnded closes whatever is still open.
	RuntimeEnded struct{}
)

// What launchers do.
type (
	// LauncherStarted is the first sign of a service's unit, whoever started it.
	LauncherStarted struct{}
	// LauncherWaits says what holds the start up: a dependency or prerequisite, or a port. See Request.
	LauncherWaits struct {
		For  string
		Port int
	}
	// GatesPassed gives the start its run number. A Fingerprint comes with a spec whose variables have changed since the request.
	GatesPassed struct{ Fingerprint string }
	// CommandBegan comes just before execve.
	CommandBegan struct {
		Run    int
		PID    int
		Cgroup string
		// GivenPort is the PORT in its environment, or 0.
		GivenPort   int
		DirIdentity string
	}
	// StartRefused ends a start that cannot reach its command.
	StartRefused struct{ Cause Cause }
	// ResourceFound says that a detached service was up before its start command could run.
	ResourceFound struct{}
)

// What the hooks of a unit write down.
type (
	// StopBegan says that systemd is stopping the main process, whoever asked it to.
	StopBegan struct{}
	// MainExited says that the main process has ended by itself.
	MainExited struct{ Ending }
	// UnitEnded says that the unit's processes are gone.
	UnitEnded struct {
		Ending
		// PID is set for an interactive action, whose client reports the end, since it has no unit.
		PID int
	}
)

// What a comparison with systemd's listing finds. The record may have moved on
// since the listing, so these say which version of it was compared.
type (
	// UnitLost says that the unit, or the client, that the record counts on is gone.
	UnitLost struct {
		Compared Version
		// UnitFailed says that systemd keeps the unit as failed, so that it can be started again.
		UnitFailed bool
		// OperationBusy says that the restart that made the request is still at work.
		OperationBusy bool
	}
	// UnitFound says that a unit is busy, of which the record knows nothing.
	UnitFound struct {
		Compared Version
		Unit     string
		// PID is the main process once that is the command, and Stopping says that it is being stopped.
		PID      int
		Cgroup   string
		Stopping bool
	}
	// OperationEnded says that the operation that was to restart the service is gone.
	OperationEnded struct{ Operation string }
)

// What the monitor sees.
type (
	// Defined gives a service that is not active a definition, so that its status command can be run.
	Defined struct{ Definition Definition }
	// ProbePassed is a check that has begun to pass.
	ProbePassed struct {
		InRun
		Check Check
	}
	// ProbeFailed is a check that has failed as often as its threshold allows.
	ProbeFailed struct {
		InRun
		Check Check
		Error string
	}
	// LineMatched says that the run has printed its ready_log_line. It may have ended since.
	LineMatched struct{ InRun }
	// URLPrinted says that the run has printed an address of this machine.
	URLPrinted struct {
		InRun
		URL config.LocalURL
	}
	// PortsSeen is the state of the run's ports now.
	PortsSeen struct {
		InRun
		Sockets
	}
	// WentQuiet says that the run's processes have done their booting.
	WentQuiet struct{ InRun }
	// MemoryKillsSeen says that the run goes on after the kernel has killed some of its processes.
	MemoryKillsSeen struct {
		InRun
		MemoryKills
	}
	// SuspensionSeen says whether a signal has stopped one of the run's processes.
	SuspensionSeen struct {
		InRun
		Suspended bool
	}
	// FreezeSeen says whether the run's cgroup is frozen.
	FreezeSeen struct {
		InRun
		Frozen bool
	}
	// BootSeen is what Boot makes of a run that has yet to be ready. Its fields are as in Health.
	BootSeen struct {
		InRun
		Stalled, MustListen bool
	}
	// LoopOutlasted says that the run has lasted until OutlastsLoopAt.
	LoopOutlasted struct{ InRun }
	// StatusAnswered is one attempt of a detached service's status command.
	StatusAnswered struct {
		// Asked is the stage in which the attempt began.
		Asked  Stage
		Answer Answer
		// Persistent says that it has not said "up" for failure_threshold attempts.
		Persistent bool
		Detail     string
	}
	// OutputDrained says that all of an ended run's output has reached the journal.
	OutputDrained struct {
		Run    int
		Output Output
	}
	// ChangeSeen says that a watched file has changed.
	ChangeSeen struct{ FileChange }
	// ChangeHandled says that the changes up to a time call for no more restart or, with an Error, that theirs has failed.
	ChangeHandled struct {
		At    time.Time
		Error string
	}
	// WatchFailed says that changes to the service's files may go unnoticed.
	WatchFailed struct {
		Target Target
		Error  string
	}
)

// Check is one of a service's probes.
type Check string

// The checks.
const (
	Readiness Check = "readiness"
	Liveness  Check = "liveness"
)

// Version tells a record from a later one in which a start or a run has begun or ended.
type Version struct {
	Run     int
	Pending bool
}

// Version returns the record's version.
func (r *Record) Version() Version { return Version{r.RunNumber(), r.Pending()} }

// Ending is what is known of the end of a main process.
type Ending struct {
	At time.Time `json:"at"`
	// Result is systemd's $SERVICE_RESULT.
	Result string `json:"result"`
	Code   int    `json:"code"`
	Signal string `json:"signal,omitempty"`
	// Requested says that a stop found the process still running.
	Requested bool `json:"requested,omitempty"`
	Leftovers bool `json:"leftovers,omitempty"`
	// OutOfMemory says that the kernel has killed one of the unit's processes for that.
	OutOfMemory bool        `json:"out_of_memory,omitempty"`
	MemoryKills MemoryKills `json:"memory_kills,omitzero"`
	// Killed is set if kranz itself sent SIGKILL in a stop.
	Killed Kill `json:"killed,omitempty"`
	// InLauncher says that the process had not yet become the command.
	InLauncher bool `json:"in_launcher,omitempty"`
}

// The values of Ending.Result that matter.
const (
	ResultSuccess = "success"
	ResultSignal  = "signal"
	ResultTimeout = "timeout"
	ResultOOMKill = "oom-kill"
)

func (StartRequested) event()  {}
func (ActionRequested) event() {}
func (StopRequested) event()   {}
func (RestartBegan) event()    {}
func (OnDemandOpened) event()  {}
func (OnDemandClosed) event()  {}
func (RuntimeEnded) event()    {}
func (LauncherStarted) event() {}
func (LauncherWaits) event()   {}
func (GatesPassed) event()     {}
func (CommandBegan) event()    {}
func (StartRefused) event()    {}
func (ResourceFound) event()   {}
func (StopBegan) event()       {}
func (MainExited) event()      {}
func (UnitEnded) event()       {}
func (UnitLost) event()        {}
func (UnitFound) event()       {}
func (OperationEnded) event()  {}
func (Defined) event()         {}
func (StatusAnswered) event()  {}
func (OutputDrained) event()   {}
func (ChangeSeen) event()      {}
func (ChangeHandled) event()   {}
func (WatchFailed) event()     {}
