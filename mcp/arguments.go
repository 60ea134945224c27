package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/words"
)

// scoped is in the arguments of each tool that concerns one runtime.
type scoped struct {
	Runtime string `arg:"runtime" help:"Name or absolute path"`
	Detail  bool   `arg:"detail" help:"Large"`
}

func (s scoped) scope() scoped { return s }

// selecting is in the arguments of each tool that reads about some services.
type selecting struct {
	Selectors []string `arg:"selectors" help:"Services or tags. Default: all"`
	scoped
}

// duration is an argument such as "30s".
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil // some models fill in every field
	}
	parsed, ok := words.ParseDuration(string(text))
	if !ok {
		return errors.New("not a duration")
	}
	*d = duration(parsed)
	return nil
}

// orDefault returns how long a wait may last.
func (d duration) orDefault() time.Duration { return cmp.Or(time.Duration(d), defaultWait) }

// word is a string argument that models also send as a number or a boolean.
type word string

func (w *word) UnmarshalJSON(text []byte) error {
	if strings.ContainsAny(string(text[:1]), `"[{`) {
		return json.Unmarshal(text, (*string)(w))
	}
	*w = word(text)
	return nil
}

// decodeArguments fills the struct that into points to. A null counts as left out.
func decodeArguments(tool string, raw json.RawMessage, into any) error {
	input := reflect.ValueOf(into).Elem()
	arguments := argumentsOf(input.Type())
	names := lists.Map(arguments, func(a argument) string { return a.name })
	usage := tool + " takes no arguments."
	if len(names) > 0 {
		usage = tool + " takes " + strings.Join(names, ", ") + "."
	}

	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return invalid("the arguments must be an object").WithHint("%s", usage)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return invalid("%s has no argument %q", tool, name).WithHint("%s", strings.TrimSpace(config.Suggest(name, names)+" "+usage))
		}
	}
	for _, a := range arguments {
		if err := a.decode(tool, given[a.name], input.FieldByIndex(a.field.Index)); err != nil {
			return err
		}
	}
	return nil
}

func (a argument) decode(tool string, raw json.RawMessage, into reflect.Value) error {
	s := a.schema()
	if raw != nil && string(raw) != "null" {
		if s.Type == "integer" || s.Items != nil && s.Items.Type == "integer" {
			raw = wholeNumbers(raw)
		}
		if s.Type == "object" && !bytes.HasPrefix(raw, []byte("{")) || json.Unmarshal(raw, into.Addr().Interface()) != nil {
			return invalid("%s must be %s, not %s", a.name, a.expected(), clip(string(raw), 80)).WithHint("Repeat the call with %s as %s.", a.name, a.expected())
		}
	}
	// A required number may be 0, which its handler knows better how to refuse.
	if !a.required || raw != nil && (s.Type == "integer" || into.Len() > 0) {
		return nil
	}
	if a.name == "selectors" {
		return selectorRequired(tool)
	}
	return invalid("%s needs %s", tool, a.name).WithHint("Pass %s as %s: %s.", a.name, a.expected(), s.Description)
}

func selectorRequired(tool string) error {
	return fault.New(fault.SelectorRequired, "%s needs at least one service or tag", tool).WithHint(`Pass selectors, such as ["api"]; status lists the services.`)
}

// wholeNumbers rewrites 5.0 as 5, since JSON Schema counts both as integers.
func wholeNumbers(raw json.RawMessage) json.RawMessage {
	var value any
	if json.Unmarshal(raw, &value) == nil {
		return encode(value)
	}
	return raw
}

func (a argument) expected() string {
	switch s := a.schema(); {
	case a.field.Type == reflect.TypeFor[duration]():
		return `a duration such as "30s" or "5m"`
	case s.Items != nil:
		return "an array of " + s.Items.Type + "s"
	case s.Enum != nil:
		return "one of " + strings.Join(s.Enum, ", ")
	case s.Type == "boolean":
		return "true or false"
	case s.Type == "string":
		return "a string"
	default:
		return "an " + s.Type
	}
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidArguments, format, args...)
}

// absolute refuses a relative directory: the caller's working directory need not be the server's.
func absolute(directory string) error {
	if filepath.IsAbs(directory) {
		return nil
	}
	return invalid("the directory %q is not absolute", directory).WithHint("Pass directory as a path that starts with /.")
}

// confirmed fails unless the caller has said yes to what the call does.
func confirmed(confirm bool, format string, args ...any) error {
	if confirm {
		return nil
	}
	return fault.New(fault.ConfirmationRequired, format, args...).WithHint(`If the user wants that, repeat the call with "confirm":true.`)
}
