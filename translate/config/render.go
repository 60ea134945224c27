package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kranz/translate/lazy"
	"kranz/units/lists"
)

// Invocation is an action with its parameters filled in.
type Invocation struct {
	// Command is ready for Exec.
	Command Command
	// Env is what parameters set. It goes on top of the environment, unexpanded.
	Env []Var
	// Values are the effective values, with secret ones masked.
	Values Arguments
	// Preview is the command as a shell line, with secret parameters masked.
	// Project.Mask hides the secrets that came from the environment.
	Preview string
	// Secrets are the values of the secret parameters.
	Secrets []string
	// Confirm lists the reasons why the run needs approval.
	Confirm []string
}

// binding is a parameter that has a value.
type binding struct {
	*Param
	values []string
	secret bool
}

// Render fills in the action's parameters. Errors are *ArgumentError.
func (a *Action) Render(arguments Arguments) (Invocation, error) {
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if _, err := a.Param(name); err != nil {
			return Invocation{}, err
		}
	}
	inv := Invocation{Command: a.Command}
	if a.Confirm {
		inv.Confirm = []string{fmt.Sprintf("%s is marked confirm", a.ID())}
	}
	if a.Script != "" {
		inv.Preview = a.Script
		return inv, nil
	}
	var bindings []binding
	var assignments []string
	for i := range a.Params {
		p := &a.Params[i]
		raw, given := arguments[p.Name]
		if !given {
			raw = p.Default
		}
		if raw == nil || string(raw) == "null" {
			if p.Required {
				return Invocation{}, p.refuse("is required: %s", p.allowed())
			}
			continue
		}
		values, err := p.values(raw)
		if err != nil {
			return Invocation{}, err
		}
		if p.Required && strings.Join(values, "") == "" {
			return Invocation{}, p.refuse("is required and cannot be empty")
		}
		b := binding{Param: p, values: values, secret: p.IsSecret(strings.Join(values, " "))}
		bindings = append(bindings, b)
		if b.secret {
			raw = json.RawMessage(redactedJSON)
			inv.Secrets = append(inv.Secrets, values...)
		}
		if inv.Values == nil {
			inv.Values = Arguments{}
		}
		inv.Values[p.Name] = raw
		inv.Confirm = append(inv.Confirm, b.reasons()...)
		if p.Env != "" {
			inv.Env = append(inv.Env, Var{Name: p.Env, Value: b.joined(false)})
			assignments = append(assignments, p.Env+"="+QuoteWords([]string{b.joined(true)}))
		}
	}
	argv, err := a.words(bindings, false)
	if err != nil {
		return Invocation{}, err
	}
	shown, err := a.words(bindings, true)
	inv.Command.Argv, inv.Command.Confirm = argv, inv.Confirm != nil
	inv.Preview = strings.Join(append(assignments, QuoteWords(shown)), " ")
	return inv, err
}

// Display returns the action's command as it is written, before parameters.
func (a *Action) Display() string {
	if len(a.Run) > 0 {
		return QuoteWords(a.Run)
	}
	return a.Command.Display()
}

// words builds the argument vector, with secret values masked if hide is set.
func (a *Action) words(bindings []binding, hide bool) ([]string, error) {
	prefix, chooser := a.Run, ""
	for _, b := range bindings {
		for _, option := range b.options() {
			if len(option.Run) == 0 {
				continue
			}
			if chooser != "" {
				return nil, b.refuse("chooses a command, and so does %q; give only one", chooser)
			}
			prefix, chooser = option.Run, b.Name
		}
	}
	argv := slices.Clone(prefix)
	if len(prefix) > 0 {
		for _, b := range bindings {
			argv = append(argv, b.words(hide)...)
		}
	} else {
		for _, word := range a.Argv {
			argv = append(argv, a.fill(word, bindings, hide)...)
		}
	}
	if len(argv) == 0 || argv[0] == "" {
		return nil, &ArgumentError{Message: fmt.Sprintf("action %q has no command with these parameters; give the one that chooses it", a.ID())}
	}
	return argv, nil
}

var placeholder = lazy.Regexp{Pattern: `\{\{ *([\pL\pN_][\pL\pN_.-]*) *\}\}`}

// Placeholders returns the names of the {{name}} placeholders in a word of Argv.
func Placeholders(word string) []string {
	return lists.Map(placeholder.Get().FindAllStringSubmatch(word, -1), func(match []string) string { return match[1] })
}

// fill replaces the placeholders of one word. A word that is a placeholder
// becomes the parameter's words; inside a longer word it becomes the value.
// A word whose parameter is left out is dropped, since "{{dir}}/build" must
// never turn into "/build".
func (a *Action) fill(word string, bindings []binding, hide bool) []string {
	var whole *binding
	dropped := false
	filled := placeholder.Get().ReplaceAllStringFunc(word, func(match string) string {
		name := Placeholders(match)[0]
		i := slices.IndexFunc(bindings, func(b binding) bool { return b.Name == name })
		if i < 0 {
			dropped = dropped || slices.ContainsFunc(a.Params, func(p Param) bool { return p.Name == name })
			return match
		}
		if match == word && bindings[i].Env == "" {
			whole = &bindings[i]
		}
		return bindings[i].joined(hide)
	})
	switch {
	case dropped:
		return nil
	case whole != nil:
		return whole.words(hide)
	}
	return []string{filled}
}

func (b binding) joined(hide bool) string {
	if hide && b.secret {
		return Redacted
	}
	return strings.Join(b.values, ",")
}

func (b binding) options() []*Option {
	var chosen []*Option
	for _, value := range b.values {
		if option := b.option(value); option != nil {
			chosen = append(chosen, option)
		}
	}
	return chosen
}

// words returns what the parameter adds to the command line.
func (b binding) words(hide bool) []string {
	var words []string
	for _, value := range b.values {
		option := b.option(value)
		if hide && b.secret {
			value = Redacted
		}
		switch {
		case option != nil && (option.Flag != "" || len(option.Args) > 0 || len(option.Run) > 0):
			if option.Flag != "" {
				words = append(words, option.Flag)
			}
			words = append(words, option.Args...)
		case b.Flag != "":
			if value == "true" {
				words = append(words, b.Flag)
			}
		case strings.HasSuffix(b.Arg, "="):
			words = append(words, b.Arg+value)
		case b.Arg != "":
			words = append(words, b.Arg, value)
		case b.Env == "":
			words = append(words, value)
		}
	}
	return words
}

// reasons returns why these values need approval.
func (b binding) reasons() []string {
	var reasons []string
	unused := len(b.values) == 0 || b.IsSwitch() && b.values[0] == "false"
	if b.Confirm != "" && !unused {
		reasons = append(reasons, b.Confirm)
	}
	for _, option := range b.options() {
		if option.Confirm != "" {
			reasons = append(reasons, option.Confirm)
		}
	}
	return reasons
}
