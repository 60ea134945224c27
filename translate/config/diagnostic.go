package config

import (
	"fmt"
	"strings"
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

func (e *Error) Error() string {
	lines := make([]string, len(e.Faults))
	for i, f := range e.Faults {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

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

// Invalid returns an Error with the code invalid_config.
func Invalid(faults ...Diagnostic) *Error { return &Error{Code: InvalidConfig, Faults: faults} }
