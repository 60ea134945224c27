package report

import (
	"kranz/translate/config"
	"kranz/units/assess"
	"kranz/units/logs"
)

// Snapshot is all that a screen shows of a runtime at one moment. Nothing in it may be changed.
//
// Its methods answer for the services and runs that it has. That spares them
// the look at every service with which each call of a Project begins.
type Snapshot struct {
	Session  *Session
	Project  *config.Project
	Services []Service
	Actions  []Action
	// Clients are the others that are attached.
	Clients []Attached
	// ConfigChanged says that a reload would change something, and ConfigError why it would fail.
	ConfigChanged bool
	ConfigError   string
	// Findings are what keeps kranz from watching the services.
	Findings []assess.Finding
	// LogRevision changes when logs are cleared or a run is deleted, which a Follow does not notice.
	LogRevision string
	// Printed has the latest run of each service and action, by the name of its stream.
	Printed map[string]logs.Printed

	obs *Observation
}

// Logs is Project.Logs.
func (s *Snapshot) Logs() *logs.Reader { return s.obs.Logs() }

// Metrics is Project.Metrics for every service.
func (s *Snapshot) Metrics() ([]Metrics, error) {
	return s.obs.metrics(s.obs.Services, DefaultMetricsWindow)
}
