package record

import (
	"time"

	"kranz/translate/config"
)

// Rules is the part of a definition that transitions and conditions depend on.
type Rules struct {
	Detached bool `json:"detached,omitempty"`
	// HasStatus says that a status command observes a detached service.
	HasStatus bool    `json:"has_status,omitempty"`
	ReadyBy   ReadyBy `json:"ready_by,omitempty"`

	Availability config.Availability `json:"availability,omitzero"`
	SuccessCodes []int               `json:"success_codes,omitempty"`
	// Timeout bounds an action, or a detached service's start command.
	Timeout     time.Duration `json:"timeout,omitempty"`
	StopTimeout time.Duration `json:"stop_timeout,omitempty"`
}

// ReadyBy is what shows that a service is ready. It is empty for one that declares nothing.
type ReadyBy string

// The signs of readiness.
const (
	ByProbe ReadyBy = "probe"
	ByLog   ReadyBy = "log"
	ByPort  ReadyBy = "port"
)

// RulesOf returns a service's rules.
func RulesOf(s *config.Service) Rules {
	rules := Rules{
		Detached: s.Supervision == config.Detached, HasStatus: s.Lifecycle.Status != nil,
		Availability: s.Availability, SuccessCodes: s.SuccessExitCodes, StopTimeout: s.Shutdown.Timeout,
	}
	if s.Lifecycle.Start != nil {
		rules.Timeout = s.Lifecycle.Start.Timeout
	}
	switch {
	case s.Readiness != nil:
		rules.ReadyBy = ByProbe
	case s.ReadyLogLine != "":
		rules.ReadyBy = ByLog
	case len(s.Ports) > 0 && !rules.Detached:
		rules.ReadyBy = ByPort
	}
	return rules
}

// restartsAfter reports whether systemd starts a process service again after an end with this cause.
func (rules Rules) restartsAfter(cause *Cause) bool {
	policy := rules.Availability.Restart
	return !rules.Detached && (policy == config.RestartAlways || policy == config.RestartOnFailure && cause != nil)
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
