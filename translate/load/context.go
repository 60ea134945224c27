package load

import (
	"cmp"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
	"kranz/translate/schema"
)

// place is a decoder inside a service, a group or a command: it has the
// context that commands run in, and the environment that this gives.
type place struct {
	decoder
	context config.Context
	// reader is as in the context's .env layer.
	reader config.DotenvReader
}

// enterOwner returns the place of a service or group. auto is its first automatic port.
func (l *loader) enterOwner(n *node, evaluator *environ.Evaluator, auto *config.Port) place {
	home := n.owner.file
	p := place{decoder: decoder{loader: l, evaluator: evaluator, home: home}}
	p.scope = environ.BeforeRun(l.project.RuntimeName, n.key, l.Inherited(n.owner.id))

	p.pushPorts(auto, true)
	p.pushDataDir(n)
	for _, layer := range home.dotenvs {
		if layer.File != home.dotenv() || n.owner.section == groupsKey || !l.withoutDotenv(n) {
			p.push(layer)
		}
	}
	p.pushEnv(home.defaults.get("env"), n.get("env"))
	if p.spend(len(home.envCommands), n) {
		p.context.Environment = append(slices.Clip(p.context.Environment), home.envCommands...)
	}

	p.context.Dir, p.context.Shell = home.dir(), config.DefaultShell
	p.reader = config.DotenvReader{Names: namedVariables(n), Files: listedDotenvs(home.defaults, n)}
	if n.owner.section == servicesKey {
		p.reader.Service = n.key + " " + script(n.get("command")) + script(n.get("lifecycle").get("start").get("command"))
	}
	p.enter(func(p *place) { p.pushPorts(auto, false) }, home.defaults, n)
	return p
}

// projectContext returns the context of a group that sets nothing. What is wrong
// with the defaults has been said of the services, and may not be so for them.
func (l *loader) projectContext() config.Context {
	home := l.root.file
	n := &node{field: schema.Root().Key(groupsKey).Values, file: home, owner: &owner{section: groupsKey, file: home}}
	context := l.enterOwner(n, l.draft, nil).context
	context.ShownEnv = nil
	return context
}

// pushPorts adds the port variables. They go in twice: pinned below the dotenv
// files and defaults, which may use them, and again where env may replace them.
func (p *place) pushPorts(auto *config.Port, pinned bool) {
	layer := config.EnvLayer{Ports: true, Pinned: pinned, Vars: p.ownPorts[p.home]}
	if auto != nil {
		layer.Port = auto.Number
	}
	p.context.Environment = append(slices.Clip(p.context.Environment), layer)
	if auto != nil && auto.Number == 0 {
		layer.Vars = append(slices.Clip(layer.Vars), config.Var{Name: "PORT", Value: foreign.Literal(unallocated("PORT"))})
	}
	p.scope = p.evaluator.Apply(p.scope, layer)
}

// withoutDotenv reads is_dotenv_disabled, which cannot see the file that it is about.
func (l *loader) withoutDotenv(service *node) bool {
	n := service.get("is_dotenv_disabled")
	return n.isSet() && l.fileDecoder(service.owner.file).boolean(n)
}

// enterCommand returns the place of an action or a lifecycle command.
func (p place) enterCommand(n *node) place {
	p.enter(func(*place) {}, n)
	return p
}

// enter applies the dir, env_files and shell of levels, lowest first, and the
// env of the last. between adds what stands between the files and that env.
func (p *place) enter(between func(*place), levels ...*node) {
	env := levels[len(levels)-1].get("env")
	var dir, shell *node
	var files []*node
	for _, level := range levels {
		dir, shell = latest(dir, level.get("dir")), latest(shell, level.get("shell"))
		files = append(files, level.get("env_files").children...)
	}
	// The paths decide which files are read, so they see everything but those files.
	paths := p.decoder
	if dir != nil || files != nil {
		draft := *p
		draft.evaluator = p.draft
		between(&draft)
		draft.pushEnv(env, nil)
		paths.scope = draft.scope
	}
	if dir != nil {
		p.context.Dir = config.Absolute(dir.file.dir(), paths.path(dir))
	}
	if isOwner := len(levels) > 1; isOwner {
		p.pushEnvCommand(paths, levels[0], levels[1])
	}
	for _, n := range files {
		if path := paths.path(n); path != "" {
			p.push(config.EnvLayer{File: config.Absolute(p.context.Dir, path)})
		}
	}
	between(p)
	p.pushEnv(env, nil)
	if shell != nil {
		p.context.Shell = cmp.Or(p.word(shell), p.context.Shell)
	}
	p.context.Shell = p.usableShell()
	p.reader.Dir = p.context.Dir
	p.context.Environment = withReader(p.context.Environment, p.reader)
	p.showEnv()
	for _, name := range p.scope.Names() {
		value, _ := p.scope.Lookup(name)
		p.variables[name+"="+value] = true
	}
}

// latest returns the last of the nodes that is set, or nil.
func latest(nodes ...*node) *node {
	for _, n := range slices.Backward(nodes) {
		if n != nil && n.isSet() {
			return n
		}
	}
	return nil
}

func (p *place) push(layer config.EnvLayer) {
	// Clipped, since the places inside this one share its layers.
	p.context.Environment = append(slices.Clip(p.context.Environment), layer)
	p.scope = p.evaluator.Apply(p.scope, layer)
}

// pushEnv adds an env map, less the names that a patch unset in the map above it.
func (p *place) pushEnv(env, above *node) {
	if !p.spend(len(env.children), env) {
		return
	}
	unset := map[string]bool{}
	if above != nil {
		for _, n := range above.children {
			unset[n.key] = n.isUnset()
		}
	}
	var layer config.EnvLayer
	for _, n := range env.entries() {
		if !config.ValidVariable(n.key) {
			p.fail(n, "%q cannot be the name of a variable", n.key)
		}
		if unset[n.key] {
			continue
		}
		layer.Vars = append(layer.Vars, config.Var{Name: n.key, Value: n.text})
		if dotenv := p.foreignDotenv(n); dotenv != "" && strings.Contains(n.text, "$") {
			if layer.Dotenvs == nil {
				layer.Dotenvs = map[string]string{}
			}
			layer.Dotenvs[n.key] = dotenv
		}
	}
	if layer.Vars != nil {
		p.expanding = env
		p.push(layer)
	}
}

// showEnv lists the variables of the env maps with the values that they end up with.
func (p *place) showEnv() {
	var names []string
	for _, layer := range p.context.Environment {
		if !p.spend(1+len(layer.Vars), p.root) {
			return
		}
		for _, v := range layer.Vars {
			names = append(names, v.Name)
		}
	}
	p.context.ShownEnv = nil
	for _, name := range distinct(names) {
		value, _ := p.scope.Lookup(name)
		if config.IsSecret(name, value) {
			value = config.Redacted
		}
		p.context.ShownEnv = append(p.context.ShownEnv, config.Var{Name: name, Value: value})
	}
}

// spend counts environment entries and reports whether they are within the limit.
func (l *loader) spend(entries int, at *node) bool {
	within := l.envEntries <= maxEnvEntries
	if l.envEntries += entries; within && l.envEntries > maxEnvEntries {
		l.fail(at, "the environments of all services and actions add up to more than 1,000,000 entries")
	}
	return l.envEntries <= maxEnvEntries
}
