package report

import (
	"slices"
	"time"

	"kranz/translate/config"
	"kranz/translate/describe"
	"kranz/units/assess"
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
