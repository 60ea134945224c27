package schema

import (
	"encoding/json"
	"math"
)

// jsonSchema is the part of JSON Schema draft 7 that the grammar needs.
type jsonSchema struct {
	Schema            string                 `json:"$schema,omitempty"`
	Ref               string                 `json:"$ref,omitempty"`
	Title             string                 `json:"title,omitempty"`
	Description       string                 `json:"description,omitempty"`
	Type              string                 `json:"type,omitempty"`
	Enum              []string               `json:"enum,omitempty"`
	Pattern           string                 `json:"pattern,omitempty"`
	Minimum           *int64                 `json:"minimum,omitempty"`
	Maximum           *int64                 `json:"maximum,omitempty"`
	Default           json.RawMessage        `json:"default,omitempty"`
	AnyOf             []*jsonSchema          `json:"anyOf,omitempty"`
	Items             *jsonSchema            `json:"items,omitempty"`
	Required          []string               `json:"required,omitempty"`
	Properties        map[string]*jsonSchema `json:"properties,omitempty"`
	PatternProperties map[string]*jsonSchema `json:"patternProperties,omitempty"`
	// AdditionalProperties is false or a schema.
	AdditionalProperties any         `json:"additionalProperties,omitempty"`
	Definitions          definitions `json:"definitions,omitempty"`
}

type definitions map[string]*jsonSchema

// JSON returns the JSON Schema of kranz.yaml.
func JSON() []byte {
	defined := definitions{
		"text":      {AnyOf: []*jsonSchema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}, {Type: "null"}}},
		"reference": {Type: "string", Pattern: `\$`, Description: "A value with a $NAME or ${NAME} reference."},
		"duration": {AnyOf: []*jsonSchema{
			{Type: "string", Pattern: `^(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`},
			{Type: "integer", Minimum: new(int64(0)), Maximum: new(int64(0))},
			refer("reference"),
		}},
	}
	root := defined.field(Root())
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "kranz.yaml"
	root.Required, root.Definitions = []string{"project"}, defined
	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		panic(err) // the grammar is constant
	}
	return append(data, '\n')
}

func refer(name string) *jsonSchema { return &jsonSchema{Ref: "#/definitions/" + name} }

func (d definitions) field(f *Field) *jsonSchema {
	s := &jsonSchema{AnyOf: d.forms(f)}
	if len(s.AnyOf) == 1 {
		s = s.AnyOf[0]
	}
	if f.shared != "" {
		d[f.shared], s = s, refer(f.shared)
	}
	if s.Ref != "" && f.Doc != "" {
		s = &jsonSchema{AnyOf: []*jsonSchema{s}} // draft 7 ignores what stands beside $ref
	}
	s.Description = f.Doc
	if s.Default = json.RawMessage(f.Default); f.Default != "" && f.Scalar != Integer {
		s.Default = json.RawMessage(`"` + f.Default + `"`)
	}
	return s
}

// forms returns each way to write the field.
func (d definitions) forms(f *Field) []*jsonSchema {
	var forms []*jsonSchema
	if f.Enum != nil {
		forms = append(forms, &jsonSchema{Enum: f.Enum})
	}
	if f.Pattern != "" {
		forms = append(forms, &jsonSchema{Type: "string", Pattern: f.Pattern})
	}
	switch {
	case f.Scalar == Integer:
		number := &jsonSchema{Type: "integer"}
		if f.Min != math.MinInt64 {
			number.Minimum, number.Maximum = &f.Min, &f.Max
		}
		forms = append(forms, number, &jsonSchema{Type: "string", Pattern: `^-?[0-9]+$`}, refer("reference"))
	case f.Scalar == Boolean:
		forms = append(forms, &jsonSchema{Type: "boolean"}, refer("reference"))
	case f.Scalar == Duration:
		forms = append(forms, refer("duration"))
	case f.Enum != nil:
		forms = append(forms, refer("reference"))
	case f.Scalar == Text:
		forms = append(forms, refer("text"))
	}
	if f.Items != nil {
		forms = append(forms, &jsonSchema{Type: "array", Items: d.field(f.Items)})
	}
	if f.Values != nil {
		forms = append(forms, &jsonSchema{Type: "object", AdditionalProperties: d.field(f.Values)})
	}
	if f.Keys != nil {
		object := &jsonSchema{Type: "object", Properties: map[string]*jsonSchema{}, AdditionalProperties: false}
		for _, key := range f.Keys {
			object.Properties[key.Name] = d.field(key)
		}
		if f.extensible {
			object.PatternProperties = map[string]*jsonSchema{"^x-": {}}
		}
		forms = append(forms, object)
	}
	return forms
}
