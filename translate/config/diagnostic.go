package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kranz/units/lists"
)

// Position is a place in a file. Line and Column count from 1; 0 means unknown.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Diagnostic is one message about a configuration: a warning on a Project, a
// fault in an Error.
type Diagnostic struct {
	Position
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	// Hint is a whole sentence with the cure, such as `Did you mean "db"?`.
	Hint string `json:"hint,omitempty"`
}

func (d Diagnostic) String() string {
	text := d.Message
	if d.File != "" {
		text = d.Position.String() + ": " + text
	}
	if d.Hint != "" {
		text += ". " + d.Hint
	}
	return text
}

// Error is a configuration that cannot be used, with all of its faults.
type Error struct {
	// Code is the error code that users see, such as invalid_config.
	Code   string
	Faults []Diagnostic
}

func (e *Error) Error() string { return strings.Join(lists.Map(e.Faults, Diagnostic.String), "\n") }

// The codes of an Error.
const (
	InvalidConfig   = "invalid_config"
	ConfigNotFound  = "config_not_found"
	GlobEmpty       = "config_glob_empty"
	IncludeCycle    = "config_include_cycle"
	DependencyCycle = "dependency_cycle"
	NoProject       = "no_project"
)

// Warns reports whether a diagnostic says more than what the user asked for.
func (d Diagnostic) Warns() bool {
	return d.Code != "override_applied" && d.Code != "source_deduplicated"
}

// MaxFaults is the most faults that an Error lists.
const MaxFaults = 500

// Diagnostics lists each diagnostic once, since defaults, aliases and replicas repeat them, and at most MaxFaults.
type Diagnostics []Diagnostic

// Add appends those that are new, while there is room.
func (list *Diagnostics) Add(more ...Diagnostic) {
	for _, d := range more {
		if !list.Full() && !slices.Contains(*list, d) {
			*list = append(*list, d)
		}
	}
}

// Full reports whether no more will be listed, so that wording one is wasted.
func (list Diagnostics) Full() bool { return len(list) == MaxFaults }

// Fault returns a diagnostic with no code. The hint may be empty.
func Fault(at Position, hint, format string, args ...any) Diagnostic {
	return Diagnostic{Position: at, Message: fmt.Sprintf(format, args...), Hint: hint}
}

// FaultsOf returns the faults of an *Error, or any other error as one fault of a file.
func FaultsOf(file string, err error) []Diagnostic {
	if invalid, ok := errors.AsType[*Error](err); ok {
		return invalid.Faults
	}
	return []Diagnostic{Fault(Position{File: file}, "", "%v", err)}
}

// Invalid returns an Error with the code invalid_config.
func Invalid(faults ...Diagnostic) *Error { return &Error{Code: InvalidConfig, Faults: faults} }
