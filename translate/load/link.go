package load

import (
	"fmt"
	"slices"
	"strings"

	"kranz/translate/config"
)

// linker resolves the references between services, which need all of them decoded.
type linker struct {
	*loader
	byName  map[string]*config.Service
	actions map[string]*config.Action
	// edges holds the place where each dependency is written, as DependsOn is ordered.
	edges map[string][]config.Position
}

func (l *loader) link(places []place) {
	k := linker{loader: l, byName: map[string]*config.Service{}, actions: map[string]*config.Action{}, edges: map[string][]config.Position{}}
	services := l.project.Services
	for i := range services {
		k.byName[services[i].Name] = &services[i]
	}
	for _, a := range l.project.Actions() {
		if k.actions[a.ID()] != nil {
			l.fail(l.root, "two actions have the id %q", a.ID())
		}
		k.actions[a.ID()] = a
	}
	for _, n := range slices.Concat(l.names[servicesKey].all, l.names[groupsKey].all) {
		k.actionDependencies(n)
	}
	for i, n := range l.names[servicesKey].all {
		k.dependencies(places[i], n, &services[i])
		k.containerDependencies(n, &services[i])
		for _, entry := range n.get("before_start").children {
			services[i].BeforeStart = append(services[i].BeforeStart, k.prerequisite(places[i], n, entry))
		}
	}
	k.checkCycles()
	k.linkData()
}

func (k linker) dependencies(p place, n *node, s *config.Service) {
	subject := fmt.Sprintf("service %q depends on", s.Name)
	index := map[*node]int{}
	add := func(name string, at *node) *config.Dependency {
		target := k.resolve(servicesKey, name, at, subject)
		if target == nil {
			return nil
		}
		if _, listed := index[target]; !listed {
			index[target] = len(s.DependsOn)
			s.DependsOn = append(s.DependsOn, config.Dependency{Service: target.key, Condition: config.Healthy})
			k.edges[s.Name] = append(k.edges[s.Name], at.at)
		}
		return &s.DependsOn[index[target]]
	}
	for _, item := range n.get("depends_on").children {
		add(p.text(item), item)
	}
	for _, entry := range n.get("dependency_conditions").entries() {
		written := entry.get("condition")
		condition := config.Condition(p.enum(written))
		dependency := add(entry.key, &node{file: entry.file, at: entry.keyAt})
		if dependency == nil {
			continue
		}
		dependency.Condition = condition
		if condition == config.Completed || condition == config.CompletedSuccessfully {
			k.byName[dependency.Service].Awaited = true
		}
		if target := k.names[servicesKey].final[dependency.Service]; condition == config.LogReady &&
			k.byName[target.key].ReadyLogLine == "" && !target.get("ready_log_line").faulty {
			k.fail(written, "process_log_ready needs a ready_log_line on service %q", target.key)
		}
	}
}

func (k linker) prerequisite(p place, service, n *node) config.Prerequisite {
	step := config.Prerequisite{Always: p.enum(n.get("run")) == "always"}
	a := k.prerequisiteAction(p, service, n)
	if a == nil {
		return step
	}
	step.Action = a.ID()
	if a.Interactive {
		k.fail(n.get("action"), "action %q is interactive, so it cannot run before a start", a.ID())
	}
	if a.DependsOn != nil {
		k.failHint(n.get("action"), "Move its depends_on to the service.", "action %q has depends_on, so it cannot run before a start", a.ID())
	}
	faults := len(k.faults)
	for _, value := range n.get("params").children {
		param, err := a.Param(value.key)
		if err != nil {
			k.fail(value, "%s", err)
			continue
		}
		if step.Params == nil {
			step.Params = config.Arguments{}
		}
		step.Params[value.key] = p.argument(value, param)
	}
	if _, err := a.Render(step.Params); err != nil && len(k.faults) == faults && a.Params != nil {
		k.fail(n, "%s", err)
	}
	return step
}

func (k linker) prerequisiteAction(p place, service, n *node) *config.Action {
	const subject = "before_start names"
	name, ofService, ofGroup := n.get("action"), n.get("service"), n.get("group")
	owner := service
	switch {
	case !name.isSet():
		k.lacks(n, "a before_start entry needs an action")
		return nil
	case ofService.isSet() && ofGroup.isSet():
		k.fail(ofGroup, "a before_start entry cannot have both service and group")
		return nil
	case ofService.isSet():
		owner = k.resolve(servicesKey, p.text(ofService), ofService, subject)
	case ofGroup.isSet():
		owner = k.resolve(groupsKey, p.text(ofGroup), ofGroup, subject)
	}
	if owner == nil {
		return nil
	}
	wanted := p.text(name)
	a := k.actions[owner.key+"/"+wanted]
	if actions := owner.get("actions"); a == nil && !actions.suspect && !k.faults.Full() {
		known := each(actions, func(action *node) string { return action.key })
		k.failHint(name, k.suggest(wanted, known), "%s %q has no action %q", noun(owner.owner.section), owner.key, wanted)
	}
	return a
}

// checkCycles reports the first cycle that each search runs into.
func (k linker) checkCycles() {
	visited := map[string]bool{}
	onPath := map[string]bool{}
	var path []string
	var visit func(name string) (acyclic bool)
	visit = func(name string) bool {
		if visited[name] {
			return true
		}
		visited[name], onPath[name] = true, true
		path = append(path, name)
		defer func() { onPath[name], path = false, path[:len(path)-1] }()
		for i, dependency := range k.byName[name].DependsOn {
			if next := dependency.Service; onPath[next] {
				cycle := strings.Join(path[slices.Index(path, next):], " -> ") + " -> " + next
				k.fault(config.DependencyCycle, config.Diagnostic{Position: k.edges[name][i], Message: "dependency cycle: " + cycle})
				return false
			} else if !visit(next) {
				return false
			}
		}
		return true
	}
	for _, name := range k.names[servicesKey].names {
		visit(name)
	}
}
