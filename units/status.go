package units

import (
	"context"
	"slices"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/describe"
	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/plan"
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
	DetectedPorts []int `json:"detected_ports"`
	// URL is set if it is known to speak HTTP.
	URL string `json:"url,omitempty"`
	// StartedBy and ExpiresAt are those of an ad hoc service.
	StartedBy      string        `json:"started_by,omitempty"`
	ExpiresAt      time.Time     `json:"expires_at,omitzero"`
	DesiredRunning bool          `json:"desired_running"`
	StatusObserved bool          `json:"status_observed"`
	CanStart       bool          `json:"can_start"`
	CanStop        bool          `json:"can_stop"`
	Health         assess.Health `json:"health"`
	// PrimaryAction is start or stop, if either applies.
	PrimaryAction string `json:"primary_action,omitempty"`

	// Unit is the systemd unit that it has or would have; empty with no runtime.
	Unit string `json:"unit,omitempty"`
	// Addresses are where it is reached while it is up.
	Addresses []ServiceAddress `json:"-"`
	// Dependents are the services that depend on it directly.
	Dependents []string          `json:"-"`
	Assessment assess.Assessment `json:"-"`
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

// Origin says who has started an ad hoc service and how long it will last, or is "".
func (s Service) Origin() string {
	switch {
	case s.StartedBy == "":
		return ""
	case s.ExpiresAt.IsZero():
		return s.StartedBy
	}
	return s.StartedBy + ", until " + s.ExpiresAt.Local().Format("Mon 15:04")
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
	Status    record.Status `json:"status"`
	Phase     record.Phase  `json:"phase"`
	Run       int           `json:"run,omitempty"`
	PID       int           `json:"pid,omitempty"`
	StartedAt time.Time     `json:"started_at,omitzero"`
	ReadyAt   time.Time     `json:"ready_at,omitzero"`
	Completed bool          `json:"completed,omitempty"`
	ExitCode  int           `json:"exit_code"`
	// Exited says that ExitCode is the latest run's, and not just zero.
	Exited       bool          `json:"-"`
	FinishedAt   time.Time     `json:"finished_at,omitzero"`
	ExitError    string        `json:"exit_error,omitempty"`
	RestartCount int           `json:"restart_count,omitempty"`
	Cause        *record.Cause `json:"cause,omitempty"`
	// StoppedBy is the author of the stop that keeps it down.
	StoppedBy string `json:"stopped_by,omitempty"`
	// WaitingFor is the dependency or prerequisite that holds up a start.
	WaitingFor string `json:"waiting_for,omitempty"`
	// ReadyBy is what has shown it to be ready, or else what will.
	ReadyBy record.ReadyBy `json:"ready_by"`
	// Problem says what, other than a probe, keeps a service that has not failed from being ready.
	Problem string `json:"problem,omitempty"`
	// Loop is crash or watch, while the service is in such a loop.
	Loop string `json:"loop,omitempty"`
	// Concerns are what is wrong around a service that runs, such as a dependency that is down.
	Concerns []string `json:"concerns,omitempty"`
	// Verdict is that on its code at the last look for edits, and ErrorTally counts the errors that stand.
	Verdict assess.Verdict `json:"verdict,omitempty"`
	assess.ErrorTally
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
		p.Loader(obs.engine).WarnIfStale(obs.Config)
		obs.warnIfOutdated(chosen)
		obs.warnOfSetup(chosen)
		obs.warnOfMonitor(ctx)
	}
	services := obs.describe(chosen)
	obs.showSurvivors(ctx, chosen, services)
	return &Report{Session: obs.session(), Services: services}, nil
}

// warnOfSetup says what the configuration of some services should do differently.
func (obs *observation) warnOfSetup(services []*plan.Service) {
	for _, s := range services {
		if s.Record.WatchError != "" && s.Configured.Watch != nil {
			obs.project.Warn.Printf("changes to the files of %s may go unnoticed: %s", s.Name(), s.Record.WatchError)
		}
		if dependent := assess.EndedAfterDependent(obs.Snapshot.Snapshot, s); dependent != nil && !s.Configured.IsTask() {
			obs.project.Warn.Printf("%s ended after %s had begun; if %[2]s must wait for that, give %[1]s `task: true`", s.Name(), dependent.Name())
		}
	}
}

// Restartable names the services that run, and that kranz can stop and start. It fails if there are none.
func (p *Project) Restartable(ctx context.Context) ([]string, error) {
	obs, err := p.observeRunning(ctx)
	if err != nil {
		return nil, err
	}
	running := plan.Filter(obs.Services, func(s *plan.Service) bool { return s.Active() && s.CanStop() && s.CanStart() })
	if len(running) == 0 {
		return nil, fault.New(fault.ServiceUnavailable, "nothing is running").WithHint("`kranz up -d` starts everything.")
	}
	return plan.Names(running), nil
}

// Service returns the one service that a name or stable id stands for.
func (p *Project) Service(ctx context.Context, name string) (Service, error) {
	obs, err := p.observe(ctx)
	if err != nil {
		return Service{}, err
	}
	return obs.describeOne(name)
}

func (obs *observation) describeOne(name string) (Service, error) {
	s, err := obs.One(name)
	if err != nil {
		return Service{}, err
	}
	return obs.describe([]*plan.Service{s})[0], nil
}

func (obs *observation) describe(services []*plan.Service) []Service {
	graph := obs.StartGraph()
	now := time.Now()
	described := make([]Service, len(services))
	for i, s := range services {
		observed := obs.observedOf(s)
		d := Service{
			ID: s.Configured.ID, Name: s.Name(), SourceName: s.Configured.OriginalName, SourceID: s.Configured.SourceID, SourcePath: s.Configured.SourcePath,
			ReloadState: "current", Definition: Definition{s.InForce, obs.Project}, State: stateOf(s),
			DeclaredPorts: s.InForce.PortNumbers(), DetectedPorts: append([]int{}, s.Record.DetectedPorts()...), Health: observed.Health,
			DesiredRunning: s.Record.Coming() || s.Record.State == record.Running,
			StatusObserved: obs.Runtime != nil && (s.InForce.Supervision != config.Detached || s.InForce.Lifecycle.Status != nil),
			CanStart:       s.CanStart() && !s.Active(), CanStop: s.CanStop() && s.InUse(),
			Unit: s.Record.Unit, Dependents: graph.Dependents(s.Name()), Assessment: assess.Service(obs.Snapshot.Snapshot, s, observed, now),
		}
		d.Addresses = addressesOf(obs.Project, s)
		d.URL = obs.Project.Mask(s.Record.URL(s.InForce))
		if adHoc := obs.Project.AdHocService(s.Name()); adHoc != nil {
			d.StartedBy = adHoc.By
			d.ExpiresAt = adHoc.Until
		}
		d.State.ErrorTally = d.Assessment.Code.Tally()
		if s.Active() || d.Assessment.Down() {
			d.State.Verdict = d.Assessment.Code.Verdict
		}
		d.State.Concerns = d.Assessment.Concerns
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

// observedOf reads what the monitor has written down about a service.
func (obs *observation) observedOf(s *plan.Service) assess.Observed {
	observed := assess.Observed{Health: obs.health(s)}
	if !obs.skipsInputs {
		observed.OutOfDate = obs.WhyDue(s)
	}
	if (s.Record.Live() || s.Record.Cause() != nil) && obs.Runtime != nil {
		observed.Evidence = obs.Runtime.Evidence(s.Key())
	}
	return observed
}

func (obs *observation) assess(s *plan.Service) assess.Assessment {
	return assess.Service(obs.Snapshot.Snapshot, s, obs.observedOf(s), time.Now())
}

func stateOf(service *plan.Service) ServiceState {
	r := service.Record
	s := ServiceState{Status: r.Status(), Phase: r.Phase(), Cause: r.Cause(), RestartCount: r.Restarts, Live: r.Live()}
	s.ReadyBy = r.ReadyBy()
	if !r.Active() && r.State != record.Exited {
		s.ReadyBy = (&record.Record{Definition: record.Define(service.Configured, "")}).ReadyBy()
	}
	s.StoppedBy = r.Stopper().String()
	s.Problem = r.Problem()
	if r.Looping() {
		s.Problem = r.LoopSummary()
		s.Loop = r.Loop.Kind()
	}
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
	s.Run = r.Run.Number
	s.StartedAt = r.Run.StartedAt
	s.FinishedAt = r.Run.FinishedAt
	s.ReadyAt = r.Run.ReadyAt
	if s.Live {
		s.PID = r.Run.PID
	} else if r.Run.ExitCode != nil && (s.Cause != nil || r.Run.Completed) {
		s.ExitCode = *r.Run.ExitCode
		s.Exited = true
	}
	return s
}
