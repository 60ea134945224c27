package load

import (
	"encoding/json"
	"slices"
	"strings"

	"kranz/translate/config"
)

func (p place) param(n *node) config.Param {
	faults := len(p.faults)
	if !slices.Equal(config.Placeholders("{{"+n.key+"}}"), []string{n.key}) {
		p.lacks(n, "parameter name %q must be letters, digits and _.-", n.key)
	}
	param := config.Param{
		Name:       n.key,
		Type:       config.ParamType(p.enum(n.get("type"))),
		Options:    p.options(n.get("options")),
		Required:   p.boolean(n.get("required")),
		Optional:   p.boolean(n.get("optional")),
		Prompt:     p.text(n.get("prompt")),
		Min:        p.optionalInteger(n.get("min")),
		Max:        p.optionalInteger(n.get("max")),
		MinLength:  p.optionalInteger(n.get("min_length")),
		MaxLength:  p.optionalInteger(n.get("max_length")),
		Pattern:    p.regexp(n.get("pattern")),
		Flag:       p.text(n.get("flag")),
		Arg:        p.text(n.get("arg")),
		Positional: p.boolean(n.get("positional")),
		Env:        p.word(n.get("env")),
		Confirm:    p.reason(n.get("confirm"), "parameter "+n.key),
	}
	p.checkParam(n, &param)
	if fallback := n.get("default"); fallback.isSet() && len(p.faults) == faults {
		param.Default = p.argument(fallback, &param)
	}
	return param
}

// reason decodes a confirm that is a reason, and takes true and false too.
func (p place) reason(n *node, subject string) string {
	switch text := p.text(n); strings.ToLower(text) {
	case "true":
		return subject + " is marked confirm"
	case "false":
		return ""
	default:
		return text
	}
}

func (p place) options(n *node) []config.Option {
	var options []config.Option
	seen := map[string]bool{}
	for _, entry := range n.entries() {
		var option config.Option
		value := entry.get("value")
		switch {
		case value.isSet():
			option.Value = p.text(value)
		case n.shape == mapping:
			option.Value = entry.key
		case entry.shape == scalar:
			option.Value = p.text(entry)
		default:
			p.lacks(entry, "an option needs a value")
		}
		if option.Label = p.text(entry.get("label")); n.shape == mapping && entry.shape == scalar {
			option.Label = p.text(entry)
		}
		option.Confirm = p.reason(entry.get("confirm"), "option "+option.Value)
		option.Flag = p.text(entry.get("flag"))
		option.Args = each(entry.get("args"), p.text)
		option.Run = p.program(entry.get("run"))
		if seen[option.Value] {
			p.fail(entry, "option %q is listed twice", option.Value)
		}
		seen[option.Value] = true
		options = append(options, option)
	}
	return options
}

func (p place) checkParam(n *node, param *config.Param) {
	switch param.Type {
	case config.SelectParam, config.RadioParam:
		if param.Options == nil {
			p.lacks(n, "parameter %q needs options", n.key)
		}
	case config.NumberParam, config.TextParam:
		if param.Options != nil {
			p.fail(n.get("options"), "a %s parameter has no options", param.Type)
		}
	case "":
		if !n.get("type").isSet() {
			p.lacks(n, "parameter %q needs a type: %s", n.key, strings.Join(n.get("type").field.Enum, ", "))
		}
		return
	}
	if param.Type != config.NumberParam {
		p.ignored(n, "unless the type is number", "min", "max")
	}
	if param.Type != config.TextParam {
		p.ignored(n, "unless the type is text", "min_length", "max_length", "pattern")
	}
	ways := slices.DeleteFunc([]bool{param.Flag != "", param.Arg != "", param.Positional, param.Env != ""}, func(used bool) bool { return !used })
	refuse := func(wrong bool, key, message string) {
		if wrong {
			p.fail(n.get(key), "parameter %q %s", n.key, message)
		}
	}
	refuse(len(ways) > 1, "type", "can have only one of flag, arg, positional and env")
	refuse(param.Flag != "" && !param.IsSwitch(), "flag", "has a flag, which needs a checkbox with no options; use arg to pass a value")
	refuse(param.Env != "" && !config.ValidVariable(param.Env), "env", "has an env that cannot be the name of a variable")
	refuse(param.Required && param.Optional, "optional", "cannot be both required and optional")
	refuse(param.Min != nil && param.Max != nil && *param.Min > *param.Max, "min", "has a min above its max")
	refuse(param.MinLength != nil && param.MaxLength != nil && *param.MinLength > *param.MaxLength, "min_length", "has a min_length above its max_length")
}

// argument decodes a value for a parameter.
func (p place) argument(n *node, param *config.Param) json.RawMessage {
	if n.shape == null {
		return json.RawMessage("null")
	}
	value, err := param.Parse(each(n, p.text)...)
	if err != nil {
		p.fail(n, "%s", err)
	}
	return value
}
