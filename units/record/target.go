package record

import (
	"kranz/translate"
	"kranz/translate/config"
)

// Kind says whether a target is a service or an action.
type Kind string

// The kinds of target.
const (
	ServiceKind Kind = "service"
	ActionKind  Kind = "action"
)

// Target is something that has numbered runs.
type Target struct {
	Kind   Kind      `json:"kind"`
	Name   string    `json:"name,omitempty"`
	Action *ActionID `json:"action,omitempty"`
}

// ActionID names an action.
type ActionID struct {
	OwnerKind config.OwnerKind `json:"owner_kind"`
	Owner     string           `json:"owner"`
	Name      string           `json:"name"`
}

func (id ActionID) String() string { return id.Owner + "/" + id.Name }

// ServiceTarget returns the target of the service with this name.
func ServiceTarget(name string) Target { return Target{Kind: ServiceKind, Name: name} }

// ActionTarget returns the target of an action.
func ActionTarget(a *config.Action) Target {
	return Target{Kind: ActionKind, Action: &ActionID{OwnerKind: a.OwnerKind, Owner: a.Owner, Name: a.Name}}
}

// String returns the service's name or the action's id.
func (t Target) String() string {
	if t.Action != nil {
		return t.Action.String()
	}
	return t.Name
}

// Owner returns the service's name, or that of the action's owner.
func (t Target) Owner() string {
	if t.Action != nil {
		return t.Action.Owner
	}
	return t.Name
}

// Key stands for the target in paths, command lines and journal fields.
func (t Target) Key() string {
	if t.Action != nil {
		return translate.ActionKey(t.String())
	}
	return translate.ServiceKey(t.Name)
}
