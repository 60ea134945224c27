package report

import (
	"context"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/record"
)

// Status is the status of some services.
type Status struct {
	// Session is nil when the checkout has no runtime.
	Session  *Session
	Services []Service
}

// Status returns the selected services; all of them for no selector.
func (p Reporter) Status(ctx context.Context, selectors []string) (*Status, error) {
	obs, chosen, err := p.ObserveSelected(ctx, selectors)
	if err != nil {
		return nil, err
	}
	if obs.Engine != nil {
		p.Loader(obs.Engine).WarnIfStale(obs.Config)
		obs.warnIfOutdated(chosen)
		obs.WarnOfSetup(chosen)
		obs.WarnOfMonitor(ctx)
	}
	services := obs.Describe(chosen)
	obs.showOrphans(ctx, chosen, services)
	return &Status{Session: NewSession(obs.Runtime, obs.Config), Services: services}, nil
}

// Restartable names the services that run, and that kranz can stop and start. It fails if there are none.
func (p Reporter) Restartable(ctx context.Context) ([]string, error) {
	obs, err := p.ObserveRunning(ctx)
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
func (p Reporter) Service(ctx context.Context, name string) (Service, error) {
	obs, err := p.Observe(ctx)
	if err != nil {
		return Service{}, err
	}
	return obs.describeOne(name)
}

func (obs *Observation) describeOne(name string) (Service, error) {
	s, err := obs.One(name)
	if err != nil {
		return Service{}, err
	}
	return obs.Describe([]*plan.Service{s})[0], nil
}

// Describe returns how some of the services are doing.
func (obs *Observation) Describe(services []*plan.Service) []Service {
	graph := obs.StartGraph()
	now := time.Now()
	described := make([]Service, len(services))
	for i, s := range services {
		observed := obs.observedOf(s)
		d := Service{
			ID: s.Configured.ID, Name: s.Name(), SourceName: s.Configured.OriginalName, SourceID: s.Configured.SourceID, SourcePath: s.Configured.SourcePath,
			ReloadState: "current", Definition: Definition{s.InForce, obs.Project}, State: stateOf(s),
			DeclaredPorts: s.InForce.PortNumbers(), DetectedPorts: lists.OrEmpty(s.Record.DetectedPorts()), Health: observed.Health,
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

// observedOf reads what the monitor has written down about a service, and looks at its files.
func (obs *Observation) observedOf(s *plan.Service) assess.Observed {
	observed := assess.Observed{Health: obs.health(s)}
	if !obs.skipsInputs {
		observed.OutOfDate = obs.WhyDue(s)
	}
	if s.Record.Live() {
		observed.MissingDirectory = obs.MissingDirectory(s)
	}
	if (s.Record.Live() || s.Record.Cause() != nil) && obs.Runtime != nil {
		observed.Evidence = obs.Runtime.Evidence(s.Key())
	}
	return observed
}

// Assess judges one service.
func (obs *Observation) Assess(s *plan.Service) assess.Assessment {
	return assess.Service(obs.Snapshot.Snapshot, s, obs.observedOf(s), time.Now())
}

// NextStep names the command to try next for a service s, whose trouble has its root in root.
func (obs *Observation) NextStep(root, s *plan.Service) fault.Text {
	return assess.NextStep(obs.Snapshot.Snapshot, root, s, obs.observedOf(root))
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
