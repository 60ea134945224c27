package units

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"kranz/dbusclient"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
)

// Error is a failure as users see it. Message has no final period; Hint is a
// sentence that names the next step at a command line.
type Error struct {
	Code    string   `json:"code"`
	Message string   `json:"message"`
	Hint    string   `json:"hint,omitempty"`
	Details *Details `json:"details,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Details are the facts of an Error. Each code sets the few that concern it.
type Details struct {
	Faults      []config.Diagnostic `json:"faults,omitempty"`
	Candidates  []Candidate         `json:"candidates,omitzero"`
	AvailableIn []Availability      `json:"available_in,omitempty"`
	Selector    string              `json:"selector,omitempty"`
	Choices     []string            `json:"choices,omitempty"`

	Plan              *Plan  `json:"plan,omitempty"`
	ConfirmationToken string `json:"confirmation_token,omitempty"`

	Services []Awaited     `json:"services,omitempty"`
	Why      []Explanation `json:"why,omitempty"`

	Service      string `json:"service,omitempty"`
	Port         int    `json:"port,omitempty"`
	PID          int    `json:"pid,omitempty"`
	Process      string `json:"process,omitempty"`
	Command      string `json:"command,omitempty"`
	OwnerService string `json:"owner_service,omitempty"`
	External     *bool  `json:"external,omitempty"`

	Owner             string `json:"owner,omitempty"`
	Action            string `json:"action,omitempty"`
	Run               int    `json:"run,omitempty"`
	OldestRetainedRun int    `json:"oldest_retained_run,omitempty"`
	ExitCode          *int   `json:"exit_code,omitempty"`
	Requested         string `json:"requested,omitempty"`
	Running           string `json:"running,omitempty"`
	Revision          string `json:"revision,omitempty"`
}

// Candidate is a live runtime that a caller may have meant.
type Candidate struct {
	Runtime   string `json:"runtime"`
	ID        string `json:"id"`
	Project   string `json:"project"`
	Directory string `json:"directory"`
}

// Availability is another runtime in which a selector matches.
type Availability struct {
	Runtime string `json:"runtime"`
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Service string `json:"service,omitempty"`
	Tag     string `json:"tag,omitempty"`
}

// Errorf returns an Error with this code.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the hint.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// With sets the details.
func (e *Error) With(d Details) *Error {
	e.Details = &d
	return e
}

// Explain turns any error of this package or those below it into an Error.
func Explain(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*config.Error](err); ok {
		return explainConfig(e)
	}
	if e, ok := errors.AsType[*config.ArgumentError](err); ok {
		return Errorf("invalid_arguments", "%v", e).WithHint("`kranz actions info OWNER/ACTION` describes the parameters.")
	}
	if e, ok := errors.AsType[*dbusclient.UnavailableError](err); ok {
		return &Error{Code: "manager_unavailable", Message: e.Reason, Hint: e.Fix}
	}
	_, onFile := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return Errorf("cancelled", "interrupted").WithHint("What was already handed to systemd goes on; `kranz status` shows it.")
	case errors.Is(err, live.ErrGone):
		return Errorf("runtime_not_found", "%v", err).WithHint("`kranz up -d` starts a new one.")
	case errors.Is(err, live.ErrDamaged):
		return Errorf("runtime_unavailable", "%v", err).WithHint(forceHint)
	case errors.Is(err, state.ErrNewerFormat):
		return Errorf("runtime_unavailable", "%v", err).WithHint("Upgrade kranz.")
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return Errorf("runtime_unavailable", "%v", err).WithHint("Free some space and try again.")
	case onFile:
		return Errorf("operation_failed", "%v", err).WithHint("`kranz doctor` checks this host.")
	}
	return Errorf("internal", "%v", err)
}

const forceHint = "`kranz down --force` clears the runtime."

func explainConfig(e *config.Error) *Error {
	explained := &Error{Code: e.Code, Message: e.Error(), Details: &Details{Faults: e.Faults}}
	if len(e.Faults) == 1 {
		fault := e.Faults[0]
		explained.Hint, fault.Hint = fault.Hint, ""
		explained.Message = fault.String()
	}
	return explained
}

// HasCode reports whether err is an Error with this code.
func HasCode(err error, code string) bool { return err != nil && Explain(err).Code == code }
