package config

import "encoding/json"

// ParamType is the kind of value that a parameter takes.
type ParamType string

// The parameter types.
const (
	SelectParam   ParamType = "select"
	RadioParam    ParamType = "radio"
	CheckboxParam ParamType = "checkbox"
	NumberParam   ParamType = "number"
	TextParam     ParamType = "text"
)

// Param is one parameter of an action.
type Param struct {
	Name     string          `json:"name"`
	Type     ParamType       `json:"type"`
	Options  []Option        `json:"options,omitempty"`
	Default  json.RawMessage `json:"default,omitempty"`
	Required bool            `json:"required,omitempty"`
	Optional bool            `json:"optional,omitempty"`
	Prompt   string          `json:"prompt,omitempty"`

	Min       *int   `json:"min,omitempty"`
	Max       *int   `json:"max,omitempty"`
	MinLength *int   `json:"min_length,omitempty"`
	MaxLength *int   `json:"max_length,omitempty"`
	Pattern   string `json:"pattern,omitempty"`

	// At most one of Flag, Arg, Positional and Env is set.
	Flag       string `json:"flag,omitempty"`
	Arg        string `json:"arg,omitempty"`
	Positional bool   `json:"positional,omitempty"`
	Env        string `json:"env,omitempty"`

	// Confirm is the reason why using this parameter needs approval.
	Confirm string `json:"confirm,omitempty"`
}

// Option is one choice of a select, radio or checkbox parameter.
type Option struct {
	Value   string   `json:"value"`
	Label   string   `json:"label,omitempty"`
	Confirm string   `json:"confirm,omitempty"`
	Flag    string   `json:"flag,omitempty"`
	Args    []string `json:"args,omitempty"`
	Run     []string `json:"run,omitempty"`
}
