package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/words"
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

// envelopeStart is how every envelope begins.
const envelopeStart = `{"schema_version":1`

// writeEnvelope prints an envelope, or the rest of one that addToList has begun. So a failure halfway follows the data.
func (a *app) writeEnvelope(e envelope) error {
	e.SchemaVersion = 1
	e.Warnings = a.takeWarnings()
	line, err := words.AppendJSON(a.out.AvailableBuffer(), e)
	if err != nil {
		return err
	}
	if a.inList {
		line = append([]byte("]"), line[len(envelopeStart):]...)
	}
	_, err = a.out.Write(append(line, '\n'))
	return err
}

// addToList prints one item of an envelope whose data is a list of any length.
func (a *app) addToList(item any) error {
	lead := ","
	if !a.inList {
		lead = envelopeStart + `,"data":[`
	}
	line, err := words.AppendJSON(append(a.out.AvailableBuffer(), lead...), item)
	if err == nil {
		a.inList = true
		_, err = a.out.Write(line)
	}
	return err
}

func (a *app) warn(text string) { a.warnings.Add(fault.Literal(text)) }

func (a *app) warnOf(warnings []fault.Text) {
	for _, warning := range warnings {
		a.warnings.Add(warning)
	}
}

func (a *app) printWarnings(out *stream) {
	for _, warning := range a.takeWarnings() {
		out.line("%s %s", out.paint(yellow, "Warning:"), sentence(warning))
	}
}

func (a *app) takeWarnings() []string { return lists.Map(a.warnings.Take(), fault.Text.String) }

// flush writes out what has been printed, and after it the warnings of text output.
func (a *app) flush() error {
	err := a.out.Flush()
	if !a.json {
		a.printWarnings(a.err)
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
