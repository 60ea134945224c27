package foreign

import (
	"strings"

	"kranz/translate/yamlfile"

	"go.yaml.in/yaml/v4"
)

func (p *process) putDependencies(out *yaml.Node) {
	conditions, prerequisites := p.mapping(p.source), p.list(p.source)
	depend := func(name, condition *yaml.Node) {
		conditions.Content = append(conditions.Content, name, p.single("condition", p.str(condition, condition.Value)))
	}
	written := p.take("depends_on", yaml.MappingNode)
	for name, options := range yamlfile.Pairs(written) {
		condition := p.condition(name, options)
		targets := p.project.named[name.Value]
		if len(targets) == 0 {
			// The loader reports it, with the name that was meant.
			depend(p.str(name, name.Value), condition)
		}
		for _, target := range targets {
			switch {
			case target.key.Value != name.Value && yamlfile.Get(written, target.key.Value) != nil:
				// A condition on one replica beats the one on all of them.
			case target.switchedOff && !p.switchedOff:
				// As a dependency it would start after all.
			case !target.isAction():
				if p.holds(target.disabled) && !p.holds(p.disabled) {
					p.warn(name, "", "process %q depends on the disabled %q, so starting it starts both", p.family, target.family)
				}
				depend(p.str(name, target.key.Value), condition)
			case !target.foreground && strings.HasPrefix(condition.Value, "process_completed"):
				prerequisite := p.single("group", p.str(name, Literal(target.key.Value)))
				p.put(prerequisite, "action", p.str(name, actionName))
				prerequisites.Content = append(prerequisites.Content, prerequisite)
			default:
				p.warn(name, "", "process %q does not wait for %q, which becomes an action", p.family, target.family)
			}
		}
	}
	p.put(out, "dependency_conditions", conditions)
	p.put(out, "before_start", prerequisites)
}

// condition returns what one entry of depends_on waits for.
func (p *process) condition(name, options *yaml.Node) *yaml.Node {
	if options.Kind != yaml.MappingNode && !isBlank(options) {
		p.fail(options, `Write it as "NAME: {condition: CONDITION}".`, "%s.%s must be a map", p.name("depends_on"), name.Value)
	}
	if condition := p.nested("depends_on."+name.Value, options).text("condition"); condition != nil {
		return condition
	}
	p.warn(name, "Write the condition that you mean.",
		"%s.%s has no condition, so it waits for the start, as Process Compose documents; 1.122 waits for the end", p.name("depends_on"), name.Value)
	return p.str(name, "process_started")
}
