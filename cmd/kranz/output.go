package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"kranz/units"
	"kranz/units/fault"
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

func (a *app) warn(text string) { a.warnings.Add(fault.Literal(text)) }

func (a *app) takeWarnings() []string { return each(a.warnings.Take(), fault.Text.String) }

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
		err = fault.New(fault.OperationFailed, "cannot write the output: %v", flushErr)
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
	return int(failure.Code.Class)
}

func (a *app) printFailure(e *units.Error) {
	a.err.line("%s %s", a.err.paint(red, "Kranz:"), sentence(e.Message))
	explained := false
	if e.Details != nil && len(e.Details.Why) > 0 {
		printExplanations(a.err, e.Details.Why, e.Message)
		explained = e.Hint.String() == e.Details.Why[0].Hint.String()
	}
	if !e.Hint.IsZero() && !explained {
		a.err.line("%s", plainLines(e.Hint.String()))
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
