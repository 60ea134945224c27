package describe

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/yamlfile"
	"kranz/units/lists"
)

// Params describes an action's parameters. It is JSON null if there are none.
func Params(p *config.Project, a *config.Action) Document {
	return Document{root: mapOf(a.Params, view{p}.param)}
}

// ParamsSchema returns the JSON Schema of an action's arguments, with the parameters in file order.
func ParamsSchema(p *config.Project, a *config.Action) json.RawMessage {
	required := lists.Filter(a.Params, func(p config.Param) bool { return p.Required && p.Default == nil })
	return asJSON(object(
		field{"type", literal("object")},
		field{"properties", cmp.Or(mapOf(a.Params, view{p}.paramSchema), yamlfile.Map())},
		field{"required", yamlfile.List(lists.Map(required, func(p config.Param) *yaml.Node { return literal(p.Name) })...)},
		field{"additionalProperties", boolean(false)}))
}

func (v view) paramSchema(p config.Param) field {
	kind := "string"
	var limits []field
	options := field{"enum", listOf(p.OptionValues(), v.text)}
	switch {
	case p.IsSet():
		kind = "array"
		options = field{"items", object(field{"type", literal("string")}, options)}
	case p.IsSwitch():
		kind = "boolean"
	case p.Type == config.NumberParam:
		kind = "integer"
		limits = []field{{"minimum", optionalNumber(p.Min)}, {"maximum", optionalNumber(p.Max)}}
	case p.Type == config.TextParam:
		limits = []field{{"minLength", optionalNumber(p.MinLength)}, {"maxLength", optionalNumber(p.MaxLength)}, {"pattern", v.optional(p.Pattern)}}
	}
	// A client would send a masked default back as the value.
	fallback := v.argument(&p, p.Default)
	if fallback != nil && bytes.Contains(asJSON(fallback), []byte(config.Redacted)) {
		fallback = nil
	}
	fields := []field{{"type", literal(kind)}, {"description", v.optional(p.Prompt)}, options, {"default", fallback}}
	return field{p.Name, object(append(fields, limits...)...)}
}

func (v view) commandFields(c *config.Command, run []string) []field {
	return slices.Concat([]field{
		{"command", v.optional(c.Script)},
		{"argv", v.words(c.Argv)},
		{"run", v.words(run)},
	}, v.context(c.Context), []field{
		{"timeout", duration(c.Timeout)},
		{"confirm", boolean(c.Confirm)},
	})
}

// words shows an argument vector, where a word may be secret because of the one before it.
func (v view) words(argv []string) *yaml.Node { return listOf(v.project.MaskWords(argv), literal) }

func (v view) lifecycleCommand(c *config.Command) *yaml.Node {
	if c == nil {
		return nil
	}
	return object(v.commandFields(c, nil)...)
}

func (v view) ownedActions(actions []config.Action, ownerIsRaw bool) *yaml.Node {
	return mapOf(actions, func(a config.Action) field { return v.action(&a, ownerIsRaw) })
}

func (v view) action(a *config.Action, ownerIsRaw bool) field {
	return field{a.Name, object(slices.Concat(
		[]field{{"description", v.optional(a.Description)}},
		v.commandFields(&a.Command, a.Run),
		[]field{
			{"depends_on", listOf(a.DependsOn, literal)},
			{"interactive", boolean(a.Interactive)},
			{"redact_output", unless(!a.RawOutput, !ownerIsRaw)},
			{"schedule", v.optional(a.Schedule)},
			{"params", mapOf(a.Params, v.param)},
		})...)}
}

func (v view) param(p config.Param) field {
	return field{p.Name, object(
		field{"type", literal(p.Type)},
		field{"prompt", v.optional(p.Prompt)},
		field{"options", listOf(p.Options, v.option)},
		field{"default", v.argument(&p, p.Default)},
		field{"required", nonZero(p.Required, boolean)},
		field{"optional", nonZero(p.Optional, boolean)},
		field{"min", optionalNumber(p.Min)},
		field{"max", optionalNumber(p.Max)},
		field{"min_length", optionalNumber(p.MinLength)},
		field{"max_length", optionalNumber(p.MaxLength)},
		field{"pattern", v.optional(p.Pattern)},
		field{"flag", v.optional(p.Flag)},
		field{"arg", v.optional(p.Arg)},
		field{"positional", nonZero(p.Positional, boolean)},
		field{"env", v.optional(p.Env)},
		field{"confirm", v.optional(p.Confirm)})}
}

func (v view) option(o config.Option) *yaml.Node {
	return object(
		field{"value", v.text(o.Value)},
		field{"label", v.optional(o.Label)},
		field{"confirm", v.optional(o.Confirm)},
		field{"flag", v.optional(o.Flag)},
		field{"args", v.words(o.Args)},
		field{"run", v.words(o.Run)})
}

// argument shows a parameter's value, which the loader has checked.
func (v view) argument(p *config.Param, raw json.RawMessage) *yaml.Node {
	var text string
	var set []string
	switch {
	case raw == nil:
		return nil
	case string(raw) == "null":
		return yamlfile.Scalar("!!null", "null")
	case p.IsSecret(string(raw)):
		return literal(config.Redacted)
	case string(raw) == "[]":
		return &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	case json.Unmarshal(raw, &text) == nil:
		return v.text(text)
	case json.Unmarshal(raw, &set) == nil:
		return listOf(set, v.text)
	case string(raw) == "true", string(raw) == "false":
		return yamlfile.Scalar("!!bool", string(raw))
	}
	return yamlfile.Scalar("!!int", string(raw))
}
