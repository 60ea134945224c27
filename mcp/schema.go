package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// argument is one field of a tool's input struct. The struct is the only source
// of the schema, the decoder and the reference, through these tags:
//
//	arg   its name, then ",required" if it is
//	help  its description
//	enum  the values it takes, or that its items take, with commas between
//	min   and max, its range
//
// The last three only advertise. Handlers and units enforce them, each with its own code.
type argument struct {
	name     string
	required bool
	field    reflect.StructField
}

func argumentsOf(input reflect.Type) []argument {
	var all []argument
	for _, field := range reflect.VisibleFields(input) {
		if tag, ok := field.Tag.Lookup("arg"); ok {
			name, required := strings.CutSuffix(tag, ",required")
			all = append(all, argument{name, required, field})
		}
	}
	return all
}

// schema is the part of JSON Schema that every client takes: one type for each
// property, and no unions.
type schema struct {
	Type                 string            `json:"type"`
	Description          string            `json:"description,omitempty"`
	Enum                 []string          `json:"enum,omitempty"`
	Minimum              json.Number       `json:"minimum,omitempty"`
	Maximum              json.Number       `json:"maximum,omitempty"`
	Items                *schema           `json:"items,omitempty"`
	Properties           map[string]schema `json:"properties,omitzero"`
	Required             []string          `json:"required,omitempty"`
	AdditionalProperties *bool             `json:"additionalProperties,omitempty"`
}

func (a argument) schema() schema {
	tag := a.field.Tag
	s := schema{Type: jsonType(a.field.Type), Description: tag.Get("help")}
	value := &s
	switch s.Type {
	case "array":
		value = &schema{Type: jsonType(a.field.Type.Elem())}
		s.Items = value
	case "object":
		s.AdditionalProperties = new(true)
	}
	if enum := tag.Get("enum"); enum != "" {
		value.Enum = strings.Split(enum, ",")
	}
	value.Minimum, value.Maximum = json.Number(tag.Get("min")), json.Number(tag.Get("max"))
	return s
}

func jsonType(t reflect.Type) string {
	if t == reflect.TypeFor[json.RawMessage]() {
		return "object"
	}
	if t == reflect.TypeFor[duration]() {
		return "string"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return jsonType(t.Elem())
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Int:
		return "integer"
	case reflect.Slice:
		return "array"
	}
	return "object"
}

func inputSchema(input reflect.Type) json.RawMessage {
	s := schema{Type: "object", Properties: map[string]schema{}, AdditionalProperties: new(false)}
	for _, a := range argumentsOf(input) {
		s.Properties[a.name] = a.schema()
		if a.required {
			s.Required = append(s.Required, a.name)
		}
	}
	return encode(s)
}

// envelopeSchema names only the envelope's two main fields, because each tool repeats it.
func envelopeSchema(data reflect.Type) json.RawMessage {
	dataSchema := `{"type":"object"}`
	if jsonType(data) == "array" {
		dataSchema = `{"type":"array","items":{"type":"object"}}`
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{"data":%s}}`, dataSchema)
}
