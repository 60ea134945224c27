package load

import (
	"cmp"
	"slices"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
)

// pushEnvCommand adds the env_command of a service or group, or else that of the
// defaults. The place must have its directory; paths decodes the defaults' own.
func (p *place) pushEnvCommand(paths decoder, defaults, owner *node) {
	written := latest(defaults.get("env_command"), owner.get("env_command"))
	if written == nil || script(written) == "" {
		return
	}
	c := &config.EnvCommand{Script: script(written), Dir: p.context.Dir}
	c.Sees = slices.DeleteFunc(slices.Clone(p.context.Environment), func(layer config.EnvLayer) bool { return layer.Command != nil })
	shell := defaults.get("shell")
	if owner.get("env_command").isSet() {
		shell = cmp.Or(latest(owner.get("shell")), shell)
		c.Sees = slices.Insert(c.Sees, 0, config.EnvLayer{Vars: []config.Var{{Name: "KRANZ_SERVICE", Value: foreign.Literal(owner.key)}}})
	} else {
		// One run serves all of the file's services, so it has nothing that is a single one's.
		c.Dir = p.home.dir()
		if dir := defaults.get("dir"); dir.isSet() {
			c.Dir = config.Absolute(c.Dir, paths.path(dir))
		}
		c.Sees = slices.DeleteFunc(c.Sees, func(layer config.EnvLayer) bool {
			return len(layer.Vars) == 1 && layer.Vars[0].Name == config.DataVariable
		})
		for i := range c.Sees {
			c.Sees[i].Port = 0
		}
	}
	// What it is not given counts as set when it prints that, as direnv does after `dotenv`.
	c.Sees = withReader(c.Sees, config.DotenvReader{Dir: c.Dir, Names: environ.References(c.Script)})
	c.Shell = cmp.Or(paths.word(shell), config.DefaultShell)
	p.push(config.EnvLayer{Command: c})
}
