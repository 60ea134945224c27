// Package environ evaluates environments: layers of variables and dotenv files,
// and the $ references in their values. It reads dotenv files, runs no
// command, and stays light because every service start goes through it.
package environ

import (
	"maps"
	"slices"
	"strings"

	"kranz/translate/config"
)

// Resolve returns the NAME=VALUE environment that layers make of inherited,
// reading their files now. Inherited entries that no layer sets pass through
// untouched. PYTHONUNBUFFERED is 1 unless it is set. Errors are *config.Error.
func Resolve(layers config.Environment, inherited []string, portEnv []config.Var) ([]string, error) {
	var faults config.Diagnostics
	evaluator := NewEvaluator(portEnv)
	evaluator.Report = func(p Problem) {
		if p.Var != "" {
			p.Message = "env " + p.Var + ": " + p.Message
		}
		if p.Unset == "" {
			faults.Add(p.Diagnostic)
		}
	}
	scope := evaluator.Apply(Inherit(inherited), layers...)
	if faults != nil {
		return nil, config.Invalid(faults...)
	}
	if _, set := scope.Lookup("PYTHONUNBUFFERED"); !set {
		scope = scope.With(map[string]string{"PYTHONUNBUFFERED": "1"})
	}

	withheld := evaluator.Withheld(layers)
	final := map[string]string{}
	for layer := scope; layer != nil; layer = layer.below {
		for name := range layer.vars {
			if !scope.withholds(name, withheld) {
				final[name], _ = scope.Lookup(name)
			}
		}
	}
	entries := make([]string, 0, len(final))
	emit := func(name string) {
		if value, ok := final[name]; ok {
			entries = append(entries, name+"="+value)
			delete(final, name)
		}
	}
	for _, entry := range inherited {
		if name, _, ok := strings.Cut(entry, "="); ok {
			emit(name)
		} else {
			entries = append(entries, entry)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(final)) {
		emit(name)
	}
	return entries, nil
}

// Split returns the names and values of NAME=VALUE entries.
func Split(entries []string) []config.Var {
	var vars []config.Var
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			vars = append(vars, config.Var{Name: name, Value: value})
		}
	}
	return vars
}

// Secrets returns the values of those variables that must not be shown.
func Secrets(vars []config.Var) []string {
	var secrets []string
	for _, v := range vars {
		if v.Value != "" && config.IsSecret(v.Name, v.Value) {
			secrets = append(secrets, v.Value)
		}
	}
	return secrets
}
