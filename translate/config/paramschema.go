package config

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// paramSchema is the JSON Schema of one parameter's value.
type paramSchema struct {
	Type        string          `json:"type"`
	Description string          `json:"description,omitempty"`
	Enum        []string        `json:"enum,omitempty"`
	Items       *paramSchema    `json:"items,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Minimum     *int            `json:"minimum,omitempty"`
	Maximum     *int            `json:"maximum,omitempty"`
	MinLength   *int            `json:"minLength,omitempty"`
	MaxLength   *int            `json:"maxLength,omitempty"`
	Pattern     string          `json:"pattern,omitempty"`
}

// ParamsSchema returns the JSON Schema of the action's Arguments, with the
// parameters in file order and no secret default.
func (a *Action) ParamsSchema() json.RawMessage {
	var properties [][]byte
	required := []string{}
	for i := range a.Params {
		p := &a.Params[i]
		properties = append(properties, fmt.Appendf(nil, "%s:%s", encode(p.Name), encode(p.schema())))
		if p.Required && p.Default == nil {
			required = append(required, p.Name)
		}
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":%s,"additionalProperties":false}`,
		bytes.Join(properties, []byte(",")), encode(required))
}

func (p *Param) schema() paramSchema {
	s := paramSchema{Type: "string", Description: p.Prompt}
	if !p.IsSecret(string(p.Default)) {
		s.Default = p.Default
	}
	switch {
	case p.IsSet():
		s.Type, s.Items = "array", &paramSchema{Type: "string", Enum: p.optionValues()}
	case p.IsSwitch():
		s.Type = "boolean"
	case p.Type == NumberParam:
		s.Type, s.Minimum, s.Maximum = "integer", p.Min, p.Max
	case p.Type == TextParam:
		s.MinLength, s.MaxLength, s.Pattern = p.MinLength, p.MaxLength, p.Pattern
	default:
		s.Enum = p.optionValues()
	}
	return s
}

// encode marshals a value whose type cannot fail to.
func encode[T string | []string | paramSchema](value T) []byte {
	data, _ := json.Marshal(value)
	return data
}
