package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
)

// tracking decodes a task's inputs and outputs.
func (p place) tracking(n *node, isTask bool) *config.Tracking {
	inputs, outputs := n.get("inputs"), n.get("outputs")
	written := latest(outputs, inputs)
	if written == nil {
		return nil
	}
	if !isTask {
		p.failHint(written, "Add task: true, or use watch to restart a service.", "only a task has %s", written.key)
	}
	return &config.Tracking{Inputs: each(inputs, p.pattern), Outputs: each(outputs, p.output)}
}

func (p place) output(n *node) string {
	path := p.pattern(n)
	if strings.ContainsAny(path, "*?") {
		p.failHint(n, "Name the file or its directory.", "an output is a path, and %q is a glob", path)
	}
	return path
}

// dataDir returns the data directory of a service that names it, itself or in an action, or else "".
func (l *loader) dataDir(n *node) string {
	var names func(n *node) bool
	names = func(n *node) bool {
		return slices.Contains(environ.References(n.text), config.DataVariable) && n.key != "description" || slices.ContainsFunc(n.children, names)
	}
	if n.owner.section != servicesKey || !names(n) {
		return ""
	}
	return config.DataDir(l.project.Directory, n.key)
}

// pushDataDir gives a service that names its data directory that variable.
func (p *place) pushDataDir(n *node) {
	if dir := p.dataDir(n); dir != "" {
		p.push(config.EnvLayer{Vars: []config.Var{{Name: config.DataVariable, Value: foreign.Literal(dir)}}})
	}
}

// holdData marks a service as holding data. A restart of it is costly, so only the variables that it names bring one about.
func holdData(s *config.Service, n *node) {
	s.HoldsData = true
	s.NamedVariables = namedVariables(n)
	maps.DeleteFunc(s.Variables, func(name, _ string) bool { return !s.RestartsFor(name) })
}

// linkData gives each task the data directories of itself and of all that it depends on.
func (k linker) linkData() {
	if !slices.ContainsFunc(k.project.Services, func(s config.Service) bool { return s.HoldsData }) {
		return
	}
	graph := translate.ProjectGraph(k.project)
	for _, task := range k.byName {
		if !task.MeantToEnd() {
			continue
		}
		dirs := map[string]string{}
		for _, name := range graph.WithDependencies(task.Name) {
			// A container that keeps its data in the engine is listed with no directory.
			if s := k.byName[name]; s.DataDir != "" || s.Compose != nil && !s.MeantToEnd() {
				dirs[name] = s.DataDir
				task.DataDirs = dirs
			}
		}
	}
}

// actionDependencies resolves the depends_on of an owner's actions.
func (k linker) actionDependencies(owner *node) {
	for _, n := range owner.get("actions").entries() {
		a := k.actions[owner.key+"/"+n.key]
		written := n.get("depends_on")
		for _, item := range written.children {
			if target := k.resolve(servicesKey, item.text, item, fmt.Sprintf("action %q depends on", a.ID())); target != nil {
				a.DependsOn = append(a.DependsOn, target.key)
			}
		}
		if a.DependsOn != nil && a.Schedule != "" {
			k.fail(written, "a scheduled action starts no service, so it cannot have depends_on")
		}
	}
}
