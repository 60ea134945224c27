package config

import (
	"slices"
	"time"
)

// Supervision says whether a service is a process that systemd holds.
type Supervision string

// The kinds of supervision.
const (
	Process  Supervision = "process"
	Detached Supervision = "detached"
)

// Condition is what a dependent waits for.
type Condition string

// The dependency conditions.
const (
	Healthy               Condition = "process_healthy"
	Started               Condition = "process_started"
	Completed             Condition = "process_completed"
	CompletedSuccessfully Condition = "process_completed_successfully"
	LogReady              Condition = "process_log_ready"
)

// RestartPolicy is availability.restart.
type RestartPolicy string

// The restart policies.
const (
	RestartNo        RestartPolicy = "no"
	RestartAlways    RestartPolicy = "always"
	RestartOnFailure RestartPolicy = "on_failure"
	ExitOnFailure    RestartPolicy = "exit_on_failure"
)

// Service is one service with every default filled in and every value
// expanded, except shell text and its Environment.
type Service struct {
	// ID is 16 hex digits derived from the declaring file's real path, as it first was, and OriginalName.
	ID string `json:"id"`
	// Name is the final name, qualified if it clashed with another.
	Name         string `json:"name"`
	OriginalName string `json:"original_name"`
	// Alias is the name that kranz-org/kranz gives it after a clash, if that is not Name.
	Alias      string `json:"alias,omitempty"`
	SourceID   string `json:"source_id"`
	SourcePath string `json:"source_path"`

	Description string      `json:"description,omitempty"`
	Tags        []string    `json:"tags,omitempty"`
	Disabled    bool        `json:"disabled,omitempty"`
	Supervision Supervision `json:"supervision"`
	StopOnExit  bool        `json:"stop_on_exit"`
	// Task is task: true. The service is meant to end, and is ready once it has ended well.
	Task bool `json:"task,omitempty"`
	// Tracking is set for a task that has inputs or outputs.
	Tracking *Tracking `json:"tracking,omitempty"`
	// HoldsData says that it keeps data from one run to the next, in DataDir if kranz provides the place.
	// NamedVariables are then those that its definition names.
	HoldsData      bool     `json:"holds_data,omitempty"`
	DataDir        string   `json:"data_dir,omitempty"`
	NamedVariables []string `json:"named_variables,omitempty"`
	// DataDirs has, for a task, the DataDir of itself and of each service that it depends on, by name.
	DataDirs map[string]string `json:"data_dirs,omitempty"`
	// Awaited says that another service waits for its completion.
	Awaited bool `json:"awaited,omitempty"`
	// URL is where a browser finds the service, if the file says.
	URL string `json:"url,omitempty"`

	// Context is where probes and shutdown.command run, and the default for Lifecycle.
	Context   Context   `json:"context"`
	Lifecycle Lifecycle `json:"lifecycle"`

	// Compose is set for a container.
	Compose *Compose `json:"compose,omitempty"`

	Ports []Port `json:"ports,omitempty"`
	// OfferedPort is an automatic port that the service gets as PORT and need not
	// listen on. Among its ports it has the index len(Ports).
	OfferedPort *Port `json:"offered_port,omitempty"`

	// OwnDigest stands for its own keys as they are written, whatever the defaults and the variables are.
	OwnDigest string `json:"own_digest,omitempty"`
	// Variables has a digest of each value that the dotenv files and env maps gave when the project was loaded.
	Variables map[string]string `json:"variables,omitempty"`
	// PortsNamed are the port variables that its shell text names.
	PortsNamed []Var `json:"ports_named,omitempty"`

	DetectPorts  bool           `json:"detect_ports,omitempty"`
	DependsOn    []Dependency   `json:"depends_on,omitempty"`
	BeforeStart  []Prerequisite `json:"before_start,omitempty"`
	Readiness    *Probe         `json:"readiness,omitempty"`
	Liveness     *Probe         `json:"liveness,omitempty"`
	ReadyLogLine string         `json:"ready_log_line,omitempty"`

	Availability     Availability `json:"availability"`
	Shutdown         Shutdown     `json:"shutdown"`
	SuccessExitCodes []int        `json:"success_exit_codes,omitempty"`
	Actions          []Action     `json:"actions,omitempty"`

	// NullStdin gives it /dev/null in place of an input that stays open. It is never set with TTY.
	NullStdin bool `json:"null_stdin,omitempty"`
	// RawOutput is redact_output: false.
	RawOutput bool `json:"raw_output,omitempty"`

	TTY      bool      `json:"tty,omitempty"`
	Limits   Limits    `json:"limits,omitzero"`
	Watch    *Watch    `json:"watch,omitempty"`
	OnDemand *OnDemand `json:"on_demand,omitempty"`

	// Debugged is set by ForDebugging alone.
	Debugged bool `json:"debugged,omitempty"`
}

// ForDebugging returns the service as `kranz debug` runs it: on a terminal, by other shell text unless
// that is "", and with nothing that would take a pause for a fault or the debugger's exit for a crash.
func (s Service) ForDebugging(script string) *Service {
	s.Debugged = true
	s.TTY = true
	s.NullStdin = false
	s.Readiness = nil
	s.Liveness = nil
	s.ReadyLogLine = ""
	s.Availability = Availability{Restart: RestartNo}
	if script != "" {
		s.Lifecycle.Start = &Command{Context: s.Lifecycle.Start.Context, Script: script}
	}
	return &s
}

// Lifecycle holds a service's commands. A process service has Start and no other.
type Lifecycle struct {
	Start  *Command     `json:"start,omitempty"`
	Stop   *Command     `json:"stop,omitempty"`
	Logs   *Command     `json:"logs,omitempty"`
	Status *StatusProbe `json:"status,omitempty"`
}

// Port is a declared port. An automatic one has Number 0 until it is allocated.
type Port struct {
	Number int  `json:"number"`
	Auto   bool `json:"auto,omitempty"`
	// Preferred is the N of auto(N).
	Preferred int `json:"preferred,omitempty"`
}

// Dependency names a service, by final name, and what to wait for.
type Dependency struct {
	Service   string    `json:"service"`
	Condition Condition `json:"condition"`
}

// Prerequisite is one before_start entry.
type Prerequisite struct {
	// Action is OWNER/ACTION with the owner's final name.
	Action string `json:"action"`
	// Always is run: always; otherwise one success lasts for the runtime's life.
	Always bool      `json:"always,omitempty"`
	Params Arguments `json:"params,omitempty"`
}

// Availability is what follows the end of a run.
type Availability struct {
	Restart       RestartPolicy `json:"restart"`
	Backoff       time.Duration `json:"backoff"`
	MaxRestarts   int           `json:"max_restarts,omitempty"`
	ExitOnEnd     bool          `json:"exit_on_end,omitempty"`
	ExitOnSkipped bool          `json:"exit_on_skipped,omitempty"`
}

// Shutdown is how a process service is stopped.
type Shutdown struct {
	Signal  int           `json:"signal"`
	Timeout time.Duration `json:"timeout"`
	// Command is shell text that replaces the signal.
	Command    string `json:"command,omitempty"`
	ParentOnly bool   `json:"parent_only,omitempty"`
}

// Limits are cgroup limits; zero means none.
type Limits struct {
	MemoryBytes uint64 `json:"memory_bytes,omitempty"`
	// CPUPercent is of one core.
	CPUPercent int `json:"cpu_percent,omitempty"`
	Tasks      int `json:"tasks,omitempty"`
}

// Watch restarts a service when files change. Relative patterns start at the service's Dir.
type Watch struct {
	Paths    []string      `json:"paths"`
	Ignore   []string      `json:"ignore,omitempty"`
	Debounce time.Duration `json:"debounce"`
}

// OnDemand has systemd hold Port while the service is down. An Idle of 0 never stops it.
type OnDemand struct {
	Port int           `json:"port"`
	Idle time.Duration `json:"idle,omitempty"`
}

// PortNumbers returns the declared ports that have a number.
func (s *Service) PortNumbers() []int {
	numbers := []int{}
	for _, p := range s.Ports {
		if p.Number != 0 {
			numbers = append(numbers, p.Number)
		}
	}
	return numbers
}

// ClaimedPorts returns the ports that must be free for the service: its declared ones and its on_demand port.
func (s *Service) ClaimedPorts() []int {
	if s.OnDemand != nil {
		return append(s.PortNumbers(), s.OnDemand.Port)
	}
	return s.PortNumbers()
}

// IsTask reports whether a service is ready only once it has ended well: it says so,
// or has no port and no check, and another service waits for its completion.
func (s *Service) IsTask() bool {
	undeclared := len(s.Ports) == 0 && s.Readiness == nil && s.Liveness == nil && s.ReadyLogLine == ""
	return s.Task || s.Awaited && undeclared && s.Supervision == Process
}

// MeantToEnd reports whether a good exit is what is wanted of a service.
func (s *Service) MeantToEnd() bool { return s.Task || s.Awaited || s.Availability.ExitOnEnd }

// Serves reports whether any end of a service is a failure, because it has a port or a network probe.
func (s *Service) Serves() bool {
	overNetwork := func(p *Probe) bool { return p != nil && p.Type != CommandProbe }
	return !s.MeantToEnd() && (len(s.Ports) > 0 || overNetwork(s.Readiness) || overNetwork(s.Liveness))
}

// ProbedPorts returns the fixed ports of this machine that a service's probes ask.
func (s *Service) ProbedPorts() []int {
	var ports []int
	for _, p := range []*Probe{s.Readiness, s.Liveness} {
		if port := p.LocalPort(); port != 0 && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// Dependencies returns the names in depends_on. The service may be nil.
func (s *Service) Dependencies() (names []string) {
	if s == nil {
		return nil
	}
	for _, d := range s.DependsOn {
		names = append(names, d.Service)
	}
	return names
}

// StartDir is where the service's program runs.
func (s *Service) StartDir() string {
	if start := s.Lifecycle.Start; start != nil {
		return start.Dir
	}
	return s.Context.Dir
}
