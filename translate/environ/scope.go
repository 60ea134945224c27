package environ

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/template"

	"kranz/translate/config"
)

// Scope is an environment as a stack of layers. Scopes share what is below
// them, so a project's thousand port variables are held once.
type Scope struct {
	below *Scope
	vars  map[string]string
	// adjacent layers yield to the layers below them.
	adjacent bool
	// ports holds the port variables alone. While pinned, they beat every layer.
	ports  *Scope
	pinned bool
	// ofPorts marks a layer that holds port variables alone.
	ofPorts bool
	// open is set above an env_command that has not run, which may set any name.
	open bool
}

// Inherit returns the scope of a list of NAME=VALUE entries; the last of a name wins.
func Inherit(entries []string) *Scope {
	vars := make(map[string]string, len(entries))
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			vars[name] = value
		}
	}
	return &Scope{vars: vars}
}

// BeforeRun returns the lowest scope of a service or group, as far as that is known before a run.
// The run's number is not, so a reference to it stays as written.
func BeforeRun(runtime, owner string, inherited []string) *Scope {
	atLaunch := []string{"KRANZ_SERVICE=" + owner, "KRANZ_RUN=${KRANZ_RUN}"}
	return Inherit(slices.Concat([]string{"KRANZ_RUNTIME=" + runtime, "KRANZ_HOST=localhost"}, inherited, atLaunch))
}

// With returns s with vars on top. It keeps the map.
func (s *Scope) With(vars map[string]string) *Scope { return s.withLayer(vars, false) }

func (s *Scope) withLayer(vars map[string]string, adjacent bool) *Scope {
	return &Scope{below: s, vars: vars, adjacent: adjacent, ports: s.ports, pinned: s.pinned, open: s.open}
}

// Inherited returns the lowest layer.
func (s *Scope) Inherited() *Scope {
	for s.below != nil {
		s = s.below
	}
	return s
}

// Names returns, sorted, the variables that dotenv files and env maps set.
func (s *Scope) Names() []string {
	var names []string
	for layer := s; layer.below != nil; layer = layer.below {
		if !layer.ofPorts {
			names = slices.AppendSeq(names, maps.Keys(layer.vars))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withholds reports whether a variable is among the withheld, and has its value from .env and no other layer.
func (s *Scope) withholds(name string, withheld map[string]bool) bool {
	if !withheld[name] {
		return false
	}
	_, layer := s.find(name)
	return layer != nil && layer.adjacent
}

// Lookup returns the value of a variable and whether it is set.
func (s *Scope) Lookup(name string) (string, bool) {
	value, layer := s.find(name)
	return value, layer != nil
}

// find returns a variable's value and the layer that gives it, or nil.
func (s *Scope) find(name string) (value string, layer *Scope) {
	if s != nil && s.pinned {
		value, layer = s.ports.find(name)
		if layer != nil {
			return value, layer
		}
	}
	for ; s != nil; s = s.below {
		if v, ok := s.vars[name]; ok {
			if value, layer = v, s; !s.adjacent {
				break
			}
		}
	}
	return value, layer
}

// Problem is something wrong with one value of an environment.
type Problem struct {
	// Diagnostic has a position only if the value is in a dotenv file.
	config.Diagnostic
	// Var is the entry of an env map that holds the value, if that is where it is.
	Var string
	// Unset is the name that expanded to nothing. Any other problem is an error.
	Unset string
	// atStart says that the value is expanded again once an env_command has run, so that no name is missing yet.
	atStart bool
}

// Evaluator builds scopes from layers. It reads each file once.
type Evaluator struct {
	// Read returns a file's contents.
	Read func(path string) ([]byte, error)
	// Ports are the project's KRANZ_PORT_* variables.
	Ports map[string]string
	// Report is told of each problem; evaluation goes on.
	Report func(Problem)
	// Secret, if set, is told of each secret that an expansion used or made of one.
	Secret func(value string)

	files    map[dotenvKey]*dotenvFile
	siblings map[string][]sibling // by directory
	// growth is how many bytes references have added to all values so far.
	growth int
}

// maxGrowth keeps a small file that names a large variable many times from filling the memory.
const maxGrowth = 32 << 20

// NewEvaluator returns one that reads from the disk and reports nothing, for a project with these port variables.
func NewEvaluator(ports []config.Var) *Evaluator {
	e := &Evaluator{Read: ReadFile, Ports: map[string]string{}, Report: func(Problem) {}, files: map[dotenvKey]*dotenvFile{}, siblings: map[string][]sibling{}}
	for _, v := range ports {
		e.Ports[v.Name] = v.Value
	}
	return e
}

// Apply returns a scope with layers on top, lowest first.
func (e *Evaluator) Apply(scope *Scope, layers ...config.EnvLayer) *Scope {
	for _, layer := range layers {
		switch {
		case layer.File != "":
			scope = e.dotenvScope(scope, layer.File, layer.Adjacent)
		case layer.Ports:
			scope = e.portScope(scope, layer)
		case layer.Command != nil:
			scope = scope.With(nil)
			scope.open = scope.open || layer.Command.Name == ""
		default:
			vars := make(map[string]string, len(layer.Vars))
			for _, v := range layer.Vars {
				vars[v.Name] = e.expand(v.Value, scope, layer.Dotenvs[v.Name], Problem{Var: v.Name, atStart: scope.open})
			}
			scope = scope.With(vars)
		}
	}
	return scope
}

func (e *Evaluator) portScope(below *Scope, layer config.EnvLayer) *Scope {
	all := &Scope{vars: e.Ports}
	own := map[string]string{}
	if layer.Port != 0 {
		own["PORT"] = strconv.Itoa(layer.Port)
	}
	for _, v := range layer.Vars {
		// A fault cannot be the user's, who did not write these.
		own[v.Name], _, _ = Expand(v.Value, all.Lookup)
	}
	shared := below.With(e.Ports)
	shared.ofPorts = true
	return &Scope{below: shared, vars: own, ports: all.With(own), pinned: layer.Pinned, ofPorts: true, open: below.open}
}

// Expand expands text in a scope. If dotenv is not empty, that file is
// preferred to the scope's adjacent .env.
func (e *Evaluator) Expand(text string, scope *Scope, dotenv string) string {
	at := Problem{}
	if scope != nil && scope.open {
		at.Hint = "What env_command sets is known only to env, env_files and shell text."
	}
	return e.expand(text, scope, dotenv, at)
}

func (e *Evaluator) expand(text string, scope *Scope, dotenv string, at Problem) string {
	if e.growth > maxGrowth {
		return "" // it has been reported
	}
	lookup := scope.Lookup
	if dotenv != "" && strings.Contains(text, "$") {
		base := &Scope{below: scope.Inherited(), ports: scope.ports, pinned: true}
		preferred := e.dotenvScope(base, dotenv, true)
		lookup = func(name string) (string, bool) {
			if _, layer := scope.find(name); layer == nil || layer.adjacent {
				if value, ok := preferred.Lookup(name); ok {
					return value, true
				}
			}
			return scope.Lookup(name)
		}
	}
	value, unset, err := expand(text, e.Observed(lookup), e.noteSecret)
	e.noteFallbacks(text)
	e.report(at, assignment{at.Var, text}, unset, err)
	e.grow(at, len(value)-len(text))
	return value
}

// grow counts what an expansion has added, and reports the one that passes maxGrowth.
func (e *Evaluator) grow(at Problem, added int) {
	before := e.growth
	e.growth += max(added, 0)
	if before <= maxGrowth && e.growth > maxGrowth {
		at.Message = "references to variables add up to more than 32 MiB"
		at.Hint = "Keep a large value in a file, and pass its path."
		e.Report(at)
	}
}

// noteFallbacks passes on the secrets that text has as defaults, which no lookup sees.
func (e *Evaluator) noteFallbacks(text string) {
	if e.Secret == nil || !strings.Contains(text, "${") {
		return
	}
	for _, secret := range config.SecretFallbacks(text) {
		e.Secret(secret)
	}
}

// Observed returns a lookup that passes on each secret that it finds.
func (e *Evaluator) Observed(lookup Lookup) Lookup {
	return func(name string) (string, bool) {
		value, ok := lookup(name)
		e.noteSecret(name, value, value)
		return value, ok
	}
}

// noteSecret passes on what became of a variable's value, if that is a secret.
func (e *Evaluator) noteSecret(name, value, result string) {
	if e.Secret != nil && result != "" && (config.IsSecret(name, value) || config.HoldsSecret(value)) {
		e.Secret(result)
	}
}

// assignment is the text that was expanded, and the variable that it is for, if any.
type assignment struct{ name, text string }

// hides reports whether what reads as a reference may be part of a secret, as in pa$sword.
func (a assignment) hides(reference string) bool {
	return (config.IsSecret(a.name, a.text) || config.HoldsSecret(a.text)) && !strings.Contains(a.text, "${"+reference)
}

func (e *Evaluator) report(at Problem, of assignment, unset []string, err error) {
	_, required := errors.AsType[*template.MissingRequiredError](err)
	if at.atStart && (err == nil || required) {
		return
	}
	if err != nil {
		at.Message = err.Error()
		e.Report(at)
		return
	}
	for _, name := range unset {
		at.Unset, at.Code = name, "variable_unset"
		at.Message = fmt.Sprintf("variable %s is not set, so it expands to nothing", name)
		if of.hides(name) {
			at.Message = cmp.Or(of.name, "the value") + " has a $ before a name that is not set, so that part expands to nothing"
			at.Hint = "Write $$ for a dollar sign, or ${NAME} for a variable."
		}
		e.Report(at)
	}
}
