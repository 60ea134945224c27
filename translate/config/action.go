package config

import "encoding/json"

// OwnerKind says what owns an action.
type OwnerKind string

// The owners of actions.
const (
	ServiceOwner OwnerKind = "service"
	GroupOwner   OwnerKind = "group"
)

// Action is a command that runs on request, to its end.
type Action struct {
	Command
	Name string `json:"name"`
	// Owner is the final name of the service or group, and OwnerID its stable id.
	Owner       string    `json:"owner"`
	OwnerID     string    `json:"owner_id"`
	OwnerKind   OwnerKind `json:"owner_kind"`
	Description string    `json:"description,omitempty"`
	Interactive bool      `json:"interactive,omitempty"`
	// RawOutput is redact_output: false, on the action or else on its service.
	RawOutput bool `json:"raw_output,omitempty"`
	// Run is a prefix to which all parameters are appended.
	Run    []string `json:"run,omitempty"`
	Params []Param  `json:"params,omitempty"`
	// DependsOn names the services that are started, and awaited, before it runs.
	DependsOn []string `json:"depends_on,omitempty"`
	// Schedule is a Go duration or a systemd calendar expression.
	Schedule string `json:"schedule,omitempty"`
}

// ID returns OWNER/ACTION.
func (a *Action) ID() string { return a.Owner + "/" + a.Name }

// Arguments are values for an action's parameters, each a JSON string, number,
// boolean, list or null. A null leaves the parameter out.
type Arguments map[string]json.RawMessage
