package units

import (
	"context"
	"slices"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/describe"
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
)

// Service is a service's definition beside how it is doing.
type Service struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	SourceName string `json:"source_name,omitempty"`
	SourceID   string `json:"source_id,omitempty"`
	SourcePath string `json:"source_path,omitempty"`
	// ReloadState is current or pending_restart.
	ReloadState  string       `json:"reload_state"`
	ReloadReason string       `json:"reload_reason,omitempty"`
	Definition   Definition   `json:"definition"`
	State        ServiceState `json:"state"`
	// DeclaredPorts has the numbers, which a definition may give only as auto.
	DeclaredPorts []int `json:"declared_ports,omitempty"`
	// DetectedPorts is never nil.
	DetectedPorts  []int  `json:"detected_ports"`
	DesiredRunning bool   `json:"desired_running"`
	StatusObserved bool   `json:"status_observed"`
	CanStart       bool   `json:"can_start"`
	CanStop        bool   `json:"can_stop"`
	Health         Health `json:"health"`
	// PrimaryAction is start or stop, if either applies.
	PrimaryAction string `json:"primary_action,omitempty"`

	// Unit is the systemd unit that it has or would have; empty with no runtime.
	Unit string `json:"unit,omitempty"`
	// Dependents are the services that depend on it directly.
	Dependents []string `json:"-"`
	// Gravity ranks services that are in trouble, causes above their consequences. It is 0 for the rest.
	Gravity int `json:"-"`
}

// Ports returns the service's on_demand, declared and detected ports, in that order and each once.
func (s Service) Ports() []int {
	var ports []int
	if demand := s.Definition.OnDemand; demand != nil {
		ports = append(ports, demand.Port)
	}
	for _, port := range slices.Concat(s.DeclaredPorts, s.DetectedPorts) {
		if !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// PendingRestart reports whether the service runs by an older definition.
func (s Service) PendingRestart() bool { return s.ReloadReason != "" }

// Definition is a service's configuration. Its JSON form is redacted; text that
// a view takes from its fields must go through Mask.
type Definition struct {
	*config.Service
	project *config.Project
}

// MarshalJSON gives the effective configuration under its YAML keys.
func (d Definition) MarshalJSON() ([]byte, error) {
	return describe.Service(d.project, d.Service).MarshalJSON()
}

// Mask hides the project's secrets in text.
func (d Definition) Mask(text string) string { return d.project.Mask(text) }

// Command returns the start command for display, or "".
func (d Definition) Command() string {
	if d.Lifecycle.Start == nil {
		return ""
	}
	return d.Mask(d.Lifecycle.Start.Display())
}

// ServiceState is where a service is in its life.
type ServiceState struct {
	Status    Status    `json:"status"`
	Phase     Phase     `json:"phase"`
	Run       int       `json:"run,omitempty"`
	PID       int       `json:"pid,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	ReadyAt   time.Time `json:"ready_at,omitzero"`
	Completed bool      `json:"completed,omitempty"`
	ExitCode  int       `json:"exit_code"`
	// Exited says that ExitCode is the latest run's, and not just zero.
	Exited       bool      `json:"-"`
	FinishedAt   time.Time `json:"finished_at,omitzero"`
	ExitError    string    `json:"exit_error,omitempty"`
	RestartCount int       `json:"restart_count,omitempty"`
	Cause        *Cause    `json:"cause,omitempty"`
	// WaitingFor is the dependency or prerequisite that holds up a start.
	WaitingFor string `json:"waiting_for,omitempty"`
	// Live says that a run is in progress.
	Live bool `json:"-"`
}

// Uptime returns how long the current run has lasted, or 0.
func (s ServiceState) Uptime() time.Duration {
	if !s.Live {
		return 0
	}
	return time.Since(s.StartedAt)
}

// Health is what a service's probes say. Ready and Alive are false unless Observed.
type Health struct {
	Observed   bool        `json:"observed"`
	Ready      bool        `json:"ready"`
	Alive      bool        `json:"alive"`
	ReadySince time.Time   `json:"ready_since,omitzero"`
	LastCheck  time.Time   `json:"last_check,omitzero"`
	Readiness  ProbeHealth `json:"readiness"`
	Liveness   ProbeHealth `json:"liveness"`
}

// ProbeHealth is one probe's latest word.
type ProbeHealth struct {
	Configured          bool      `json:"configured"`
	Target              string    `json:"target,omitempty"`
	LastError           string    `json:"last_error,omitempty"`
	LastAttempt         time.Time `json:"last_attempt,omitzero"`
	ConsecutiveFailures int       `json:"consecutive_failures,omitempty"`
}

// Word returns the health in a word: "", checking, ready, not ready, alive or unhealthy.
func (h Health) Word() string {
	switch {
	case !h.Observed:
		return ""
	case h.Liveness.Configured && !h.Alive:
		return "unhealthy"
	case !h.Readiness.Configured:
		return "alive"
	case h.Ready:
		return "ready"
	case h.ReadySince.IsZero():
		return "checking"
	}
	return "not ready"
}

// Problem returns the last error of a probe that is not passing, or "".
func (h Health) Problem() string {
	switch {
	case h.Observed && h.Liveness.Configured && !h.Alive:
		return h.Liveness.LastError
	case h.Observed && !h.Ready:
		return h.Readiness.LastError
	}
	return ""
}

// Summary says in a few words why a service is not simply ready or stopped, or "".
func (s Service) Summary() string {
	switch {
	case s.State.Cause != nil:
		return s.State.Cause.Message
	case s.State.WaitingFor != "":
		return "waiting for " + s.State.WaitingFor
	}
	return s.Health.Problem()
}

// Report is the status of some services.
type Report struct {
	// Session is nil when the checkout has no runtime.
	Session  *Session
	Services []Service
}

// Status returns the selected services; all of them for no selector.
func (p *Project) Status(ctx context.Context, selectors []string) (*Report, error) {
	obs, chosen, err := p.observeSelected(ctx, selectors)
	if err != nil {
		return nil, err
	}
	if obs.engine != nil {
		p.loader(obs.engine).warnIfStale(obs.Config)
		obs.warnIfOutdated(chosen)
		obs.warnWatchErrors(chosen)
		if problem := obs.engine.CheckMonitor(ctx, obs.Units); problem != nil {
			p.warnf("the monitor %s. %v", problem.Summary, problem.Hint)
		}
	}
	return &Report{Session: obs.session(), Services: obs.describe(chosen)}, nil
}

func (obs *observation) warnWatchErrors(services []*plan.Service) {
	for _, s := range services {
		if s.Record.WatchError != "" && s.Configured.Watch != nil {
			obs.project.warnf("changes to the files of %s may go unnoticed: %s", s.Name(), s.Record.WatchError)
		}
	}
}

// Service returns the one service that a name or stable id stands for.
func (p *Project) Service(ctx context.Context, name string) (Service, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return Service{}, err
	}
	s, err := obs.One(name)
	if err != nil {
		return Service{}, err
	}
	return obs.describe([]*plan.Service{s})[0], nil
}

func (obs *observation) describe(services []*plan.Service) []Service {
	graph := obs.StartGraph()
	described := make([]Service, len(services))
	for i, s := range services {
		d := Service{
			ID: s.Configured.ID, Name: s.Name(), SourceName: s.Configured.OriginalName, SourceID: s.Configured.SourceID, SourcePath: s.Configured.SourcePath,
			ReloadState: "current", Definition: Definition{s.InForce, obs.Project}, State: stateOf(s.Record),
			DeclaredPorts: s.InForce.PortNumbers(), DetectedPorts: append([]int{}, s.Record.DetectedPorts...), Health: obs.health(s),
			DesiredRunning: s.Record.Coming() || s.Record.State == record.Running,
			StatusObserved: obs.Runtime != nil && (s.InForce.Supervision != config.Detached || s.InForce.Lifecycle.Status != nil),
			CanStart:       s.CanStart() && !s.Active(), CanStop: s.CanStop() && (s.Active() || s.Record.Armed),
			Unit: s.Record.Unit, Dependents: graph.Dependents(s.Name()), Gravity: s.Record.Gravity(),
		}
		if s.Outdated != nil {
			d.ReloadState, d.ReloadReason = "pending_restart", s.Outdated.Reason
		}
		if d.Unit == "" && obs.Runtime != nil && s.Configured.Supervision != config.Detached {
			d.Unit = translate.ServiceUnit(obs.Runtime.Name, s.Name())
		}
		if d.CanStop {
			d.PrimaryAction = "stop"
		} else if d.CanStart {
			d.PrimaryAction = "start"
		}
		described[i] = d
	}
	return described
}

func stateOf(r *record.Record) ServiceState {
	s := ServiceState{Status: r.Status(), Phase: r.Phase(), Cause: r.Cause(), RestartCount: r.Restarts, Live: r.Live()}
	s.Completed = s.Phase == record.PhaseCompleted
	if s.Cause != nil {
		s.ExitError = s.Cause.Message
	}
	if r.Pending() {
		s.WaitingFor = r.Request.Waiting
		return s
	}
	if r.Run == nil {
		return s
	}
	s.Run, s.StartedAt, s.FinishedAt, s.ReadyAt = r.Run.Number, r.Run.StartedAt, r.Run.FinishedAt, r.Run.ReadyAt
	if s.Live {
		s.PID = r.Run.PID
	} else if r.Run.ExitCode != nil && (s.Cause != nil || r.Run.Completed) {
		s.ExitCode, s.Exited = *r.Run.ExitCode, true
	}
	return s
}

func (obs *observation) health(s *plan.Service) Health {
	def := s.InForce
	h := Health{
		Readiness: ProbeHealth{Configured: record.RulesOf(def).ReadyBy != "", Target: obs.Project.Mask(readinessTarget(def))},
		Liveness:  ProbeHealth{Configured: def.Liveness != nil},
	}
	if def.Liveness != nil {
		h.Liveness.Target = obs.Project.Mask(probe.Describe(*def.Liveness))
	}
	if !h.Readiness.Configured && !h.Liveness.Configured || obs.Runtime == nil || s.Record.Run == nil || s.Record.Pending() {
		return h
	}
	detail := obs.Runtime.Health(s.Key(), s.Record.Run.Number)
	h.Readiness.fill(detail.Readiness)
	h.Liveness.fill(detail.Liveness)
	if h.LastCheck = detail.Readiness.LastAttempt; detail.Liveness.LastAttempt.After(h.LastCheck) {
		h.LastCheck = detail.Liveness.LastAttempt
	}
	if h.Observed = s.Record.Live(); h.Observed {
		h.Ready, h.Alive, h.ReadySince = s.Record.Ready, !s.Record.Unhealthy, s.Record.Run.ReadyAt
	}
	return h
}

func (h *ProbeHealth) fill(s probe.Status) {
	h.LastError, h.LastAttempt, h.ConsecutiveFailures = s.LastError, s.LastAttempt, s.ConsecutiveFailures
}

func readinessTarget(s *config.Service) string {
	switch {
	case s.Readiness != nil:
		return probe.Describe(*s.Readiness)
	case s.ReadyLogLine != "":
		return "log line " + s.ReadyLogLine
	case record.RulesOf(s).ReadyBy == record.ByPort && s.Ports[0].Number != 0:
		return probe.Describe(config.Probe{Type: config.TCPProbe, Port: s.Ports[0].Number})
	}
	return ""
}
