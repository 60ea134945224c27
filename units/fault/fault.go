// Package fault holds errors for users. A fault has a code that programs can
// branch on, and a hint whose next steps are data, which each view words in its
// own way. It does no I/O.
package fault

import (
	"errors"
	"fmt"

	"kranz/translate/config"
)

// Error is a failure as users see it. Message has no final period, and Hint is whole sentences.
type Error struct {
	Code    Code
	Message string
	Hint    Text
	// Facts is nil for a fault that has none.
	Facts *Facts

	cause error
}

// New returns an Error. It wraps whatever the format gives with %w.
func New(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// WithHint sets the hint. The arguments are as for Textf.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = Textf(format, args...)
	return e
}

// With sets the facts.
func (e *Error) With(facts Facts) *Error {
	e.Facts = &facts
	return e
}

// Is reports whether err is an Error with this code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// Facts are what a program may want to know of an Error. Each code sets the few that concern it.
type Facts struct {
	Faults      []config.Diagnostic `json:"faults,omitempty"`
	Candidates  []Candidate         `json:"candidates,omitzero"`
	AvailableIn []Availability      `json:"available_in,omitempty"`
	Selector    string              `json:"selector,omitempty"`
	Choices     []string            `json:"choices,omitempty"`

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

// Stored is an Error in a form that another process can read back. Its hint is worded for the command line.
type Stored struct {
	Code, Message, Hint string
	Class               Class
	Facts               *Facts
}

// Store returns the Stored form of an Error.
func Store(e *Error) *Stored {
	return &Stored{Code: e.Code.Name, Class: e.Code.Class, Message: e.Message, Hint: e.Hint.String(), Facts: e.Facts}
}

// Fault returns the Error again.
func (s *Stored) Fault() *Error {
	return &Error{Code: Code{s.Code, s.Class}, Message: s.Message, Hint: Literal(s.Hint), Facts: s.Facts}
}
