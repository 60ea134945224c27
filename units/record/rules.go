package record

import (
	"time"

	"kranz/translate/config"
)

// Rules is the part of a definition that transitions and conditions depend on.
type Rules struct {
	Detached bool `json:"detached,omitempty"`
	// Unstoppable says that a detached service has no stop command.
	Unstoppable bool `json:"unstoppable,omitempty"`
	// HasStatus says that a status command observes a detached service.
	HasStatus bool    `json:"has_status,omitempty"`
	ReadyBy   ReadyBy `json:"ready_by,omitempty"`
	// Ports are declared, and ProbedPorts are the local ones that its probes ask.
	Ports       []int `json:"ports,omitempty"`
	ProbedPorts []int `json:"probed_ports,omitempty"`
	DetectPorts bool  `json:"detect_ports,omitempty"`
	// Debugged is a run of `kranz debug`, which may stand still at any point, with its ports open or not.
	Debugged bool `json:"debugged,omitempty"`
	// MeantToEnd and Serves are as config.Service has them.
	MeantToEnd bool `json:"meant_to_end,omitempty"`
	Serves     bool `json:"serves,omitempty"`

	Availability config.Availability `json:"availability,omitzero"`
	SuccessCodes []int               `json:"success_codes,omitempty"`
	// Timeout bounds an action, or a detached service's start command.
	Timeout     time.Duration `json:"timeout,omitempty"`
	StopTimeout time.Duration `json:"stop_timeout,omitempty"`
}

// ReadyBy is what shows that a service is ready. Whatever it is, a port that has opened must stay open.
type ReadyBy string

// The signs of readiness.
const (
	ByProbe ReadyBy = "probe"
	ByLog   ReadyBy = "log"
	ByPort  ReadyBy = "port"
	// ByExit is the good end of a task, or of a detached service's start command.
	ByExit ReadyBy = "exit"
	// ByQuiet is for a service that declares nothing: it has begun to listen, has ended well, or has gone quiet.
	ByQuiet ReadyBy = "quiet"
)

// RulesOf returns a service's rules.
func RulesOf(s *config.Service) Rules {
	if s.Debugged {
		return Rules{Debugged: true, ReadyBy: ByQuiet, DetectPorts: s.DetectPorts, Availability: s.Availability, StopTimeout: s.Shutdown.Timeout}
	}
	rules := Rules{
		Detached: s.Supervision == config.Detached, HasStatus: s.Lifecycle.Status != nil,
		ProbedPorts: s.ProbedPorts(), DetectPorts: s.DetectPorts, MeantToEnd: s.MeantToEnd(), Serves: s.Serves(),
		Availability: s.Availability, SuccessCodes: s.SuccessExitCodes, StopTimeout: s.Shutdown.Timeout,
	}
	rules.Unstoppable = rules.Detached && s.Lifecycle.Stop == nil
	if len(s.Ports) > 0 {
		rules.Ports = s.PortNumbers()
	}
	if s.Lifecycle.Start != nil {
		rules.Timeout = s.Lifecycle.Start.Timeout
	}
	switch {
	case s.Readiness != nil:
		rules.ReadyBy = ByProbe
	case s.ReadyLogLine != "":
		rules.ReadyBy = ByLog
	case len(s.Ports) > 0:
		rules.ReadyBy = ByPort
	case s.IsTask(), rules.Detached:
		rules.ReadyBy = ByExit
	default:
		rules.ReadyBy = ByQuiet
	}
	return rules
}

// Declared reports whether the service declares a port, a readiness probe or a ready_log_line.
func (rules Rules) Declared() bool {
	return rules.ReadyBy == ByProbe || rules.ReadyBy == ByLog || rules.ReadyBy == ByPort
}

// restartsAfter reports whether systemd starts a process service again after a good or a bad exit.
func (rules Rules) restartsAfter(badExit bool) bool {
	policy := rules.Availability.Restart
	return !rules.Detached && (policy == config.RestartAlways || policy == config.RestartOnFailure && (badExit || rules.Serves))
}

// Exit returns the end of the runtime that a service's availability rules demand now, or nil.
func (r *Record) Exit() *Exit {
	rules := r.Rules.Availability
	exit := &Exit{Service: r.Target.Name, Code: 1}
	switch phase := r.Phase(); {
	case phase == PhaseCompleted && rules.ExitOnEnd:
		exit.Code = 0
	case phase == PhaseBlocked && rules.ExitOnSkipped:
	case phase == PhaseFailed && (rules.ExitOnEnd || rules.Restart == config.ExitOnFailure):
		if r.Run.ExitCode != nil && *r.Run.ExitCode != 0 {
			exit.Code = *r.Run.ExitCode
		}
	default:
		return nil
	}
	return exit
}
