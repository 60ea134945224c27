package main

import (
	"bytes"
	"context"
	"encoding/json"

	"kranz/units"
)

// jsonList prints an envelope whose data is a list of any length, an item at a time.
type jsonList struct {
	app     *app
	buffer  bytes.Buffer
	encoder *json.Encoder
	begun   bool
}

// envelopeStart is how every envelope begins.
const envelopeStart = `{"schema_version":1`

func (a *app) newJSONList() *jsonList {
	l := &jsonList{app: a}
	l.encoder = json.NewEncoder(&l.buffer)
	l.encoder.SetEscapeHTML(false)
	return l
}

// encode returns bytes that are good until the next call.
func (l *jsonList) encode(value any) ([]byte, error) {
	l.buffer.Reset()
	err := l.encoder.Encode(value)
	return l.buffer.Bytes(), err
}

func (l *jsonList) add(item any) error {
	line, err := l.encode(item)
	if err != nil {
		return err
	}
	if l.begun {
		l.app.out.text(",")
	} else {
		l.app.out.text(envelopeStart + `,"data":[`)
	}
	l.begun = true
	_, err = l.app.out.Write(bytes.TrimSuffix(line, []byte("\n")))
	return err
}

// end closes the envelope. A failure after the first item follows the data in the same one.
func (l *jsonList) end(ctx context.Context, failure error) error {
	switch {
	case !l.begun && failure != nil:
		return failure
	case !l.begun:
		return l.app.writeEnvelope(envelope{Data: []struct{}{}})
	}
	rest := envelope{SchemaVersion: 1, Warnings: l.app.takeWarnings()}
	if failure != nil {
		rest.Error = units.Explain(failure)
	}
	line, err := l.encode(rest)
	if err != nil {
		return err
	}
	l.app.out.text("]" + string(line[len(envelopeStart):]))
	switch {
	case failure == nil:
		return nil
	case signalOf(ctx) != 0:
		return exitStatus(exitBySignal(signalOf(ctx)))
	}
	return exitStatus(rest.Error.Code.Class)
}
