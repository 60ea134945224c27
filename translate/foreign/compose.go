package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/yamlfile"
)

// project is a Process Compose project on its way to a native one.
type project struct {
	*conversion
	settings    settings
	vars        variables
	environment *yaml.Node
	// layers are the results of sharedLayers.
	layers map[*environ.Scope][]layer
	// shell and shellArgument are set when the argument is not -c, the only one kranz passes.
	shell, shellArgument string
	budget               budget
	// definitions are the processes as written.
	definitions *yaml.Node
	processes   []*process
	// named finds processes by final name, and replicas by their shared name too.
	named map[string][]*process
	// probers counts the processes that probe each local port.
	probers map[int]int
}

// ProcessCompose converts a Process Compose file, with the files that it
// extends and its override file. Its error is a *config.Error.
func ProcessCompose(in Input) (Result, error) {
	c := newConversion(in)
	settings := c.readSettings()
	source := c.readProject()
	if len(c.faults) > 0 {
		return c.finish(nil)
	}
	top := &section{conversion: c, source: source, asked: []string{"disable_env_expansion"}}
	top.take("extends", yaml.ScalarNode)
	if order := child(source, "ordered_shutdown"); order != nil && isTrue(order.Value) {
		top.take("ordered_shutdown", yaml.ScalarNode)
	}
	p := &project{
		conversion: c, settings: settings, vars: top.vars(variables{}), environment: child(source, "environment"),
		budget: maxGrowth, named: map[string][]*process{}, probers: map[int]int{}, layers: map[*environ.Scope][]layer{},
	}

	root := c.mapping(source)
	c.put(root, "project", cmp.Or(top.text("name"), c.str(source, c.directoryName())))
	c.put(root, "version", top.text("version"))
	defaults := c.mapping(source)
	c.put(defaults, "shell", p.readShell(top.sub("shell")))
	c.put(defaults, "env", top.textMap("environment"))
	c.put(root, "defaults", defaults)
	p.readEnvCommands(top)

	p.definitions = top.take("processes", yaml.MappingNode)
	for name, definition := range yamlfile.Pairs(p.definitions) {
		if isBlank(definition) {
			definition = c.mapping(name)
		}
		if c.checkName(name); !p.declare(name, p.inherited(name, definition)) {
			return c.finish(nil)
		}
	}
	if len(p.processes)+len(c.faults) == 0 {
		c.fail(source, "", "the file has no processes")
	}
	services, groups := c.mapping(source), c.mapping(source)
	for _, proc := range p.processes {
		if proc.isAction() {
			groups.Content = append(groups.Content, proc.key, proc.group())
		} else {
			services.Content = append(services.Content, proc.key, proc.service())
		}
		if proc.replica == 0 {
			proc.checkReferences()
			proc.reportRest(proc.reasonToIgnore())
		}
	}
	c.put(root, "services", services)
	c.put(root, "action_groups", groups)
	top.reportRest("")
	return c.finish(root)
}

// readShell returns defaults.shell.
func (p *project) readShell(shell *section) *yaml.Node {
	command := shell.text("shell_command")
	if command == nil && p.settings.shell != "" {
		command = p.str(shell.source, Literal(p.settings.shell))
	}
	if argument := shell.textOr("shell_argument", "-c"); argument != "-c" {
		p.shell, p.shellArgument = cmp.Or(command, p.str(shell.source, config.DefaultShell)).Value, argument
		return nil
	}
	return command
}

// declare adds a process, or its replicas. It returns false past a limit.
func (p *project) declare(name, definition *yaml.Node) bool {
	owner := fmt.Sprintf("process %q: ", name.Value)
	if definition.Kind != yaml.MappingNode {
		p.fail(name, `Write it as "NAME: {command: COMMAND}".`, "process %q must be a map", name.Value)
		return true
	}
	shared := &section{conversion: p.conversion, source: definition, owner: owner}
	vars := shared.vars(p.vars)
	replicas := shared.number("replicas", 1)
	count, err := strconv.Atoi(p.evaluate(replicas.Value))
	if err != nil {
		p.fail(replicas, "", "%s must be a whole number", shared.name("replicas"))
	}
	if count = max(count, 1); count > config.MaxServices-len(p.processes) {
		p.fail(name, "", config.TooManyServices)
		return false
	}
	size := len(vars.values) * nodeCost
	walk(definition, func(n *yaml.Node) { size += len(n.Value) + nodeCost })
	if err := p.budget.spend(size * count); err != nil {
		p.fail(name, "", "%v", err)
		return false
	}

	for i := range count {
		vars := variables{values: maps.Clone(vars.values), referring: vars.referring}
		vars.values["PC_REPLICA_NUM"] = i
		proc := &process{
			section: &section{conversion: p.conversion, source: definition, owner: owner, render: p.renderer(vars), asked: []string{"vars", "replicas", "extends"}},
			project: p, key: p.str(name, name.Value), family: name.Value, replica: i,
		}
		if count > 1 {
			// Process Compose pads to the width of the count, and depends_on uses those names.
			proc.key.Value = fmt.Sprintf("%s-%0*d", name.Value, len(strconv.Itoa(count)), i)
			p.named[name.Value] = append(p.named[name.Value], proc)
		}
		if len(p.named[proc.key.Value]) > 0 {
			p.fail(name, "Rename one of them.", "a process and a replica are both named %q", proc.key.Value)
		}
		p.named[proc.key.Value] = []*process{proc}
		p.processes = append(p.processes, proc)
		proc.classify()
	}
	return p.budget >= 0
}
