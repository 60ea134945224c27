package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"kranz/units/lists"
)

// ArgumentError is a value that an action's parameter does not take.
type ArgumentError struct {
	// Param is the parameter's name, or "" if no one parameter is at fault.
	Param   string
	Message string
}

func (e *ArgumentError) Error() string { return e.Message }

func (p *Param) refuse(format string, args ...any) error {
	return &ArgumentError{Param: p.Name, Message: fmt.Sprintf("parameter %q ", p.Name) + fmt.Sprintf(format, args...)}
}

// IsSet reports whether the parameter takes any number of its options.
func (p *Param) IsSet() bool { return p.Type == CheckboxParam && len(p.Options) > 0 }

// IsSwitch reports whether the parameter is true or false.
func (p *Param) IsSwitch() bool { return p.Type == CheckboxParam && len(p.Options) == 0 }

// IsSecret reports whether this value of the parameter must not be shown.
func (p *Param) IsSecret(value string) bool {
	return !p.IsSwitch() && (IsSecret(p.Name, value) || HoldsSecret(value) || IsSecret(p.Env, "") || IsSecret(strings.TrimSuffix(p.Arg, "="), ""))
}

// Param returns the parameter with this name, or an *ArgumentError.
func (a *Action) Param(name string) (*Param, error) {
	names := lists.Map(a.Params, func(p Param) string { return p.Name })
	if i := slices.Index(names, name); i >= 0 {
		return &a.Params[i], nil
	}
	message := fmt.Sprintf("action %q has no parameter %q; it takes %s", a.ID(), name, cmp.Or(strings.Join(names, ", "), "none"))
	if hint := Suggest(name, names); hint != "" {
		message += ". " + hint
	}
	return nil, &ArgumentError{Param: name, Message: message}
}

// ParseArguments reads NAME=VALUE pairs, which repeat only for a set, and the
// names of parameters to leave out. Errors are *ArgumentError.
func (a *Action) ParseArguments(pairs, omit []string) (Arguments, error) {
	texts := map[string][]string{}
	var given []*Param
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		p, err := a.Param(name)
		if err != nil {
			return nil, err
		}
		if !ok {
			return nil, p.refuse("needs a value, as in %s=VALUE", name)
		}
		if texts[name] == nil {
			given = append(given, p)
		}
		texts[name] = append(texts[name], value)
	}
	arguments := Arguments{}
	for _, p := range given {
		value, err := p.Parse(texts[p.Name]...)
		if err != nil {
			return nil, err
		}
		arguments[p.Name] = value
	}
	for _, name := range omit {
		p, err := a.Param(name)
		if err != nil {
			return nil, err
		}
		if texts[name] != nil {
			return nil, p.refuse("is both given and left out")
		}
		arguments[name] = json.RawMessage("null")
	}
	return arguments, nil
}

// Parse turns a value as it is typed, or a set's values, into checked JSON.
// For a set, one empty text is the empty set.
func (p *Param) Parse(texts ...string) (json.RawMessage, error) {
	var value any
	switch {
	case p.IsSet():
		if len(texts) == 1 && texts[0] == "" && p.option("") == nil {
			texts = nil
		}
		value = append([]string{}, texts...)
	case len(texts) != 1:
		return nil, p.refuse("takes one value, not %d", len(texts))
	case !utf8.ValidString(texts[0]):
		return nil, p.refuse("must be UTF-8 text")
	default:
		value = texts[0]
		if on, ok := ParseBool(texts[0]); ok && p.IsSwitch() {
			value = on
		}
		if number, err := strconv.Atoi(texts[0]); err == nil && p.Type == NumberParam {
			value = number
		}
	}
	raw, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	_, err = p.values(raw)
	return raw, err
}

// ParseBool reads true or false, also spelt yes, on, 1 and no, off, 0.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

// Defaults returns the default as text: one string, a set's members, or nil if there is none.
func (p *Param) Defaults() []string {
	if p.Default == nil {
		return nil
	}
	values, _ := p.values(p.Default) // the loader has checked it
	return values
}

// values checks a JSON value that is not null and returns it as text: one
// string, or a set's members in the order of the options.
func (p *Param) values(raw json.RawMessage) ([]string, error) {
	switch {
	case p.IsSet():
		var members []json.RawMessage
		if json.Unmarshal(raw, &members) == nil {
			return p.choose(members...)
		}
	case p.IsSwitch():
		var on bool
		if json.Unmarshal(raw, &on) == nil {
			return []string{strconv.FormatBool(on)}, nil
		}
	case p.Type == NumberParam:
		var n int
		if json.Unmarshal(raw, &n) == nil && within(n, p.Min, p.Max) {
			return []string{strconv.Itoa(n)}, nil
		}
	case p.Type == TextParam:
		var text string
		fits := json.Unmarshal(raw, &text) == nil && within(utf8.RuneCountInString(text), p.MinLength, p.MaxLength)
		if strings.Contains(text, "\x00") {
			return nil, p.refuse("cannot hold a NUL character")
		}
		if matched, _ := regexp.MatchString(p.Pattern, text); fits && matched {
			return []string{text}, nil
		}
	default:
		return p.choose(raw)
	}
	return nil, p.refuse("must be %s", p.allowed())
}

// choose matches JSON values to options. An option written as a number or a
// boolean may be given as one.
func (p *Param) choose(members ...json.RawMessage) ([]string, error) {
	wanted := map[string]bool{}
	for _, member := range members {
		text := string(member)
		if strings.HasPrefix(text, `"`) && json.Unmarshal(member, &text) != nil {
			return nil, p.refuse("must be %s", p.allowed())
		}
		wanted[text] = true
	}
	chosen := lists.Filter(p.OptionValues(), func(value string) bool { return wanted[value] })
	if len(chosen) != len(wanted) {
		return nil, p.refuse("must be %s", p.allowed())
	}
	return chosen, nil
}

func (p *Param) option(value string) *Option {
	if i := slices.IndexFunc(p.Options, func(o Option) bool { return o.Value == value }); i >= 0 {
		return &p.Options[i]
	}
	return nil
}

// OptionValues returns the value of each option.
func (p *Param) OptionValues() []string {
	return lists.Map(p.Options, func(o Option) string { return o.Value })
}

// allowed completes the sentence "it must be …".
func (p *Param) allowed() string {
	switch {
	case p.IsSet():
		return "a list of any of " + strings.Join(p.OptionValues(), ", ")
	case p.IsSwitch():
		return "true or false"
	case p.Type == NumberParam:
		return "a whole number" + bounds(p.Min, p.Max, "")
	case p.Type == TextParam && p.Pattern != "":
		return "text" + bounds(p.MinLength, p.MaxLength, " characters") + " that matches " + p.Pattern
	case p.Type == TextParam:
		return "text" + bounds(p.MinLength, p.MaxLength, " characters")
	}
	return "one of " + strings.Join(p.OptionValues(), ", ")
}

func within(n int, low, high *int) bool {
	return (low == nil || n >= *low) && (high == nil || n <= *high)
}

func bounds(low, high *int, unit string) string {
	switch {
	case low != nil && high != nil:
		return fmt.Sprintf(" from %d to %d%s", *low, *high, unit)
	case low != nil:
		return fmt.Sprintf(" of at least %d%s", *low, unit)
	case high != nil:
		return fmt.Sprintf(" of at most %d%s", *high, unit)
	}
	return ""
}
