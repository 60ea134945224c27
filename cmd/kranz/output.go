package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"kranz/units"
)

// envelope is one line of JSON output.
type envelope struct {
	SchemaVersion int          `json:"schema_version"`
	Data          any          `json:"data,omitempty"`
	Error         *units.Error `json:"error,omitempty"`
	Warnings      []string     `json:"warnings,omitempty"`
}

// exitStatus ends a command that has printed all there is to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

// show prints a command's result: data as JSON, or else whatever text writes.
func (a *app) show(data any, text func()) error {
	if a.json {
		return a.writeEnvelope(envelope{Data: data})
	}
	text()
	return nil
}

// say is show for a result whose text is one sentence.
func (a *app) say(data any, format string, args ...any) error {
	return a.show(data, func() { a.out.line(format, args...) })
}

func (a *app) writeEnvelope(e envelope) error {
	e.SchemaVersion, e.Warnings = 1, a.takeWarnings()
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(e)
}

func (a *app) warn(text string) { a.warnings = append(a.warnings, text) }

func (a *app) takeWarnings() []string {
	warnings := a.warnings
	if a.warnings = nil; a.opened != nil {
		warnings = append(warnings, a.opened.Warnings()...)
	}
	return warnings
}

// flush writes out what has been printed, and after it the warnings of text output.
func (a *app) flush() error {
	err := a.out.Flush()
	if !a.json {
		for _, warning := range a.takeWarnings() {
			a.err.line("%s %s", a.err.paint(yellow, "Warning:"), sentence(warning))
		}
	}
	_ = a.err.Flush() // there is nowhere left to report that
	return err
}

// finish prints how a command ended and returns its exit code.
func (a *app) finish(ctx context.Context, err error) int {
	if flushErr := a.flush(); flushErr != nil {
		err = units.Errorf("operation_failed", "cannot write the output: %v", flushErr)
		a.json = false
	}
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	failure := units.Explain(err)
	if !a.json || a.writeEnvelope(envelope{Error: failure}) != nil {
		a.printFailure(failure)
	}
	_ = a.flush() // the exit code still tells
	if sig := signalOf(ctx); sig != 0 {
		return exitBySignal(sig)
	}
	return exitCode(failure)
}

func (a *app) printFailure(e *units.Error) {
	a.err.line("%s %s", a.err.paint(red, "Kranz:"), sentence(e.Message))
	explained := false
	if e.Details != nil && len(e.Details.Why) > 0 {
		printExplanations(a.err, e.Details.Why, e.Message)
		explained = e.Hint == e.Details.Why[0].Hint
	}
	if e.Hint != "" && !explained {
		a.err.line("%s", plainLines(e.Hint))
	}
}

// sentence makes a message safe for a terminal and ends it.
func sentence(message string) string {
	message = plainLines(message)
	if strings.HasSuffix(message, ".") || strings.HasSuffix(message, "?") {
		return message
	}
	return message + "."
}

// The exit codes.
const (
	exitFailure = iota + 1
	exitUsage
	exitConfig
	exitNotFound
	exitConflict
	exitUnavailable
)

func exitCode(e *units.Error) int {
	switch e.Code {
	case "invalid_source":
		// A file that init cannot convert, or else a bad `logs --source`.
		if e.Details != nil && len(e.Details.Faults) > 0 {
			return exitConfig
		}
		return exitUsage
	case "unknown_command", "unknown_subcommand", "missing_subcommand", "unknown_option", "missing_option_value",
		"invalid_arguments", "invalid_output", "missing_selector", "missing_command", "no_project",
		"confirmation_required", "interactive_action", "invalid_tail", "invalid_since", "invalid_run", "invalid_runs",
		"invalid_runs_query", "missing_run_identity", "invalid_run_identity", "selector_ambiguous", "group_has_no_stream",
		"invalid_condition", "invalid_operation", "invalid_log_query", "invalid_change_query", "invalid_change_kind":
		return exitUsage
	case "invalid_config", "config_not_found", "config_glob_empty", "config_include_cycle", "dependency_cycle",
		"directory", "preflight_failed":
		return exitConfig
	case "runtime_not_found", "service_not_found", "selector_not_found", "action_not_found", "owner_not_found",
		"source_not_found", "run_not_found", "run_not_retained", "action_run_not_found", "action_run_evicted", "no_run_streams":
		return exitNotFound
	case "runtime_conflict", "service_exists", "config_changed", "ambiguous_runtime", "ambiguous_action",
		"file_exists", "run_active", "action_busy":
		return exitConflict
	case "manager_unavailable", "runtime_unavailable", "runtime_shutdown_timeout", "runtime_start_failed":
		return exitUnavailable
	}
	return exitFailure
}

// orEmpty keeps an empty list from being null in JSON.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// each returns what f makes of every item. It is never nil.
func each[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}
