package config

import "encoding/json"

// Invocation is an action with its parameters filled in.
type Invocation struct {
	Command Command
	Env     []Var
	Values  Arguments
	Preview string
	Confirm []string
}

// ArgumentError is a parameter value that an action does not take.
type ArgumentError struct{ Param, Message string }

func (e *ArgumentError) Error() string { return e.Message }

// Render fills in an action's parameters.
func (a *Action) Render(Arguments) (Invocation, error) { return Invocation{Command: a.Command}, nil }

// ParseArguments reads NAME=VALUE pairs.
func (a *Action) ParseArguments(pairs, omit []string) (Arguments, error) { return nil, nil }

// ParamsSchema returns the JSON Schema of the action's Arguments.
func (a *Action) ParamsSchema() json.RawMessage { return nil }
