package foreign

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/yamlfile"
)

// This file warns of each ${NAME} that has another value here. Process Compose fills it
// in from the shell and .env as it reads the file, and kranz from the process's environment.

// layer is a process's environment up to one of its parts, which source names for a diagnostic.
type layer struct {
	source string
	scope  *environ.Scope
}

// variablesOf returns a Process Compose environment, which may be nil, as a native env map.
func variablesOf(environment *yaml.Node) (l config.EnvLayer) {
	for name, value := range yamlfile.Pairs(environment) {
		l.Vars = append(l.Vars, config.Var{Name: name.Value, Value: nativeValue(value.Value)})
	}
	return l
}

// stack returns layers with one more on top. The loader reports what is wrong with it.
func (p *project) stack(layers []layer, source string, top config.EnvLayer) []layer {
	evaluator := environ.NewEvaluator(nil)
	evaluator.Read = p.in.Evaluator.Read
	return append(slices.Clip(layers), layer{source, evaluator.Apply(layers[len(layers)-1].scope, top)})
}

// sharedLayers returns those that all processes with one base have, and checks the root environment.
func (p *project) sharedLayers(base *environ.Scope) []layer {
	if p.layers[base] == nil {
		layers := []layer{{scope: base}}
		p.compareReferences(p.environment, layers)
		var computed config.EnvLayer
		for _, c := range p.result.EnvCommands.Commands() {
			// The output is not known yet, so this stands for one that equals nothing else.
			computed.Vars = append(computed.Vars, config.Var{Name: c.Name, Value: "\x00"})
		}
		layers = p.stack(layers, "the root environment", variablesOf(p.environment))
		p.layers[base] = p.stack(layers, "env_cmds", computed)
	}
	return p.layers[base]
}

// checkReferences covers the process's definition.
func (p *process) checkReferences() {
	base := p.scope
	if !p.isAction() && p.holds(p.flag("is_dotenv_disabled")) {
		base = p.project.settings.scope
	}
	layers := p.project.sharedLayers(base)
	dir := config.Absolute(filepath.Dir(p.in.Path), p.evaluate(p.textOr("working_dir", ".")))
	for _, n := range p.texts("env_file") {
		layers = p.project.stack(layers, "env_file", config.EnvLayer{File: config.Absolute(dir, p.evaluate(n.Value))})
	}
	environment := child(p.source, "environment")
	p.compareReferences(environment, layers)
	layers = p.project.stack(layers, "the process's environment", variablesOf(environment))
	// rest leaves out the fields that are ignored, and those that decide what the environment is.
	rest := p.list(p.source)
	for key, value := range yamlfile.Pairs(p.source) {
		if slices.Contains(p.asked, key.Value) && !slices.Contains([]string{"environment", "env_file", "vars", "replicas", "is_dotenv_disabled"}, key.Value) {
			rest.Content = append(rest.Content, value)
		}
	}
	p.compareReferences(rest, layers)
}

// compareReferences checks the values in a tree, which may be nil, that see the last of the layers.
func (c *conversion) compareReferences(tree *yaml.Node, layers []layer) {
	if tree == nil {
		return
	}
	walk(tree, func(n *yaml.Node) {
		if !strings.Contains(n.Value, "${") {
			return
		}
		for _, reference := range dollars.Get().FindAllString(n.Value, -1) {
			native := nativeValue(reference)
			here, _, err := environ.Expand(native, layers[len(layers)-1].scope.Lookup)
			if strings.HasPrefix(reference, "${") && err == nil && here != c.evaluate(native) {
				c.warnOfReference(n, reference, layers)
			}
		}
	})
}

func (c *conversion) warnOfReference(at *yaml.Node, reference string, layers []layer) {
	name, _ := splitReference(reference)
	for i, l := range slices.Backward(layers[1:]) {
		below, wasSet := layers[i].scope.Lookup(name)
		if value, set := l.scope.Lookup(name); value != below || set != wasSet {
			c.warn(at, "In a command, $${"+name+"} has that value in both.", "${%s} has the value from %s, where Process Compose asks only your shell and .env", name, l.source)
			return
		}
	}
	// If the name is not set at all, the difference is in the reference's default.
	if _, set := c.scope.Lookup(name); set {
		c.warn(at, "Move it to "+settingsFile+", or remove is_dotenv_disabled.", "${%s} does not see .env in a process with is_dotenv_disabled, where in Process Compose it does", name)
	}
}
