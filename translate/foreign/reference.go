package foreign

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
)

// This file warns of each ${NAME} that has another value here. Process Compose fills it
// in from the shell and .env as it reads the file, and kranz from the process's environment.

// layer is one part of a process's environment, on top of the layers before it.
type layer struct {
	// source names it for a diagnostic.
	source string
	// vars are native values, which see the layers before.
	vars map[string]string
}

func layerOf(source string, environment *yaml.Node) layer {
	l := layer{source, map[string]string{}}
	for name, value := range pairs(environment) {
		l.vars[name.Value] = nativeValue(value.Value)
	}
	return l
}

// sharedLayers returns the root environment and env_cmds.
func (p *project) sharedLayers() []layer {
	computed := layer{"env_cmds", map[string]string{}}
	for _, command := range p.result.EnvCommands {
		// The output is not known yet, so this stands for one that equals nothing else.
		computed.vars[command.Name] = "\x00"
	}
	return []layer{layerOf("the root environment", p.environment), computed}
}

// envFileLayer returns what the process's env_file sets. The loader reports what is wrong with that.
func (p *process) envFileLayer() layer {
	dir := filepath.Dir(p.in.Path)
	if n := child(p.source, "working_dir"); n != nil {
		dir = config.Absolute(dir, p.evaluate(nativeValue(p.rendered(n))))
	}
	files := environ.Evaluator{Read: p.in.Read, Report: func(environ.Problem) {}}
	scope := environ.Inherit(nil)
	for _, n := range p.texts("env_file") {
		path := config.Absolute(dir, p.evaluate(n.Value))
		scope = files.Apply(scope, config.EnvLayer{File: path})
	}
	l := layer{"env_file", map[string]string{}}
	for _, name := range scope.Names() {
		value, _ := scope.Lookup(name)
		l.vars[name] = Literal(value)
	}
	return l
}

// over returns the variables below with the layer's on top. It expands each value once.
func (l layer) over(below environ.Lookup) environ.Lookup {
	expanded := map[string]string{}
	return func(name string) (string, bool) {
		text, ok := l.vars[name]
		if !ok {
			return below(name)
		}
		if _, done := expanded[name]; !done {
			expanded[name], _, _ = environ.Expand(text, below) // the loader reports a fault
		}
		return expanded[name], true
	}
}

// checkReferences covers the process's definition and the root environment.
func (p *process) checkReferences() {
	base := p.in.Env
	if !p.isAction() && p.holds(p.flag("is_dotenv_disabled")) {
		base = p.in.OwnEnv
	}
	environment := child(p.source, "environment")
	layers := append(slices.Clip(p.project.layers), p.envFileLayer(), layerOf("the process's environment", environment))
	p.compareReferences(p.project.environment, base, nil)
	p.compareReferences(environment, base, layers[:len(layers)-1])
	// rest leaves out the fields that are ignored, and those that decide what the environment is.
	rest := p.list(p.source)
	for key, value := range pairs(p.source) {
		if slices.Contains(p.asked, key.Value) && !slices.Contains([]string{"environment", "env_file", "vars", "replicas", "is_dotenv_disabled"}, key.Value) {
			rest.Content = append(rest.Content, value)
		}
	}
	p.compareReferences(rest, base, layers)
}

// compareReferences checks the values in a tree, which may be nil, that see layers over base.
func (p *process) compareReferences(tree *yaml.Node, base environ.Lookup, layers []layer) {
	if tree == nil {
		return
	}
	lookup := base
	for _, l := range layers {
		lookup = l.over(lookup)
	}
	walk(tree, func(n *yaml.Node) {
		if !strings.Contains(n.Value, "${") {
			return
		}
		for _, reference := range dollars().FindAllString(n.Value, -1) {
			native := nativeValue(reference)
			here, _, err := environ.Expand(native, lookup)
			if strings.HasPrefix(reference, "${") && err == nil && here != p.evaluate(native) {
				p.warnOfReference(n, reference, layers)
			}
		}
	})
}

func (p *process) warnOfReference(at *yaml.Node, reference string, layers []layer) {
	name, _ := splitReference(reference)
	for _, l := range slices.Backward(layers) {
		if _, ok := l.vars[name]; ok {
			p.warn(at, "In a command, $${"+name+"} has that value in both.", "${%s} has the value from %s, where Process Compose asks only your shell and .env", name, l.source)
			return
		}
	}
	// If the name is not set at all, the difference is in the reference's default.
	if _, set := p.in.Env(name); set {
		p.warn(at, "Move it to "+SettingsFile+", or remove is_dotenv_disabled.", "${%s} does not see .env in a process with is_dotenv_disabled, where in Process Compose it does", name)
	}
}
