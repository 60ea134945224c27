package units

import (
	"context"
	"time"

	"kranz/translate/config"
	"kranz/units/output/stream"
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
	// LogRevision changes when logs are cleared or a run is deleted, which a Follow does not notice.
	LogRevision string
	// Printed has the latest run of each service and action, by the name of its stream.
	Printed map[string]Printed

	obs *observation
}

// Printed is how many lines a run has printed, none of them after At.
type Printed struct {
	Run, Lines int
	At         time.Time
}

// printed reads the relay's own counts, and so needs no journal.
func (obs *observation) printed() map[string]Printed {
	all := make(map[string]Printed, len(obs.Records))
	for key, r := range obs.Records {
		if r.Run == nil {
			continue
		}
		printed := Printed{Run: r.Run.Number, Lines: int(r.Run.Output.CapturedLines), At: r.Run.FinishedAt}
		progress, open := stream.ReadProgress(obs.Runtime.StreamDir(key, r.Run.Number))
		if open {
			printed.Lines = int(progress.Totals.Lines)
			printed.At = time.UnixMicro(progress.Previous)
		}
		all[r.Target.String()] = printed
	}
	return all
}

// Follow is Project.Follow.
func (s *Snapshot) Follow(ctx context.Context, q LogQuery, emit func([]Event) error) error {
	search, err := s.obs.searchLogs(q)
	if err != nil {
		return err
	}
	return s.obs.follow(ctx, search, nil, emit)
}

// Metrics is Project.Metrics for every service.
func (s *Snapshot) Metrics() ([]Metrics, error) {
	return s.obs.metrics(s.obs.Services, DefaultMetricsWindow)
}

// Errors returns those that the live run of one of its services has printed, folded as Why has them.
func (s *Snapshot) Errors(ctx context.Context, service string) []Problem {
	found := s.obs.Service(service)
	return s.obs.foldErrors(ctx, found, time.Time{})
}
