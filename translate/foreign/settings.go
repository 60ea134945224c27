package foreign

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/yamlfile"
)

// settingsFile is the dotenv file in which Process Compose looks for its own
// variables. Its processes inherit them too.
const settingsFile = ".pc_env"

// settings are the variables with which Process Compose changes what a file means. None counts in .env.
type settings struct {
	// scope is what Process Compose itself runs with: the inherited environment and the settingsFile.
	scope                *environ.Scope
	disabled, namespaces []string
	withoutDotenv        bool
	shell                string
}

// readSettings also decides which dotenv files the values see.
func (c *conversion) readSettings() settings {
	top := &yaml.Node{}
	if _, err := c.in.Evaluator.Read(c.beside(settingsFile)); !errors.Is(err, fs.ErrNotExist) {
		c.addDotenv(settingsFile)
		c.addDiagnostic(NotConverted, top, "Move the variables that you need to .env.", "a kranz.yaml does not read %s", settingsFile)
	}
	s := settings{scope: c.scopeOf("")}
	if files, _ := s.scope.Lookup("PC_CONFIG_FILES"); files != "" {
		c.addDiagnostic(Ignored, top, "Name the last file with -f, and the one before it in its extends.", "PC_CONFIG_FILES is ignored")
	}
	s.disabled = s.names("PC_DISABLED_PROCESSES")
	s.namespaces = s.names("PC_NAMESPACES")
	if len(s.disabled)+len(s.namespaces) > 0 {
		c.addDiagnostic(NotConverted, top, "", "what PC_DISABLED_PROCESSES and PC_NAMESPACES leave out today is written as disabled")
	}
	s.shell, _ = s.scope.Lookup("COMPOSE_SHELL")
	// Any value will do, even an empty one.
	if _, s.withoutDotenv = s.scope.Lookup("PC_DISABLE_DOTENV"); !s.withoutDotenv {
		c.addDotenv(".env")
	}
	c.scope = c.scopeOf("")
	return s
}

// names reads a variable that lists names between commas.
func (s settings) names(variable string) (names []string) {
	text, _ := s.scope.Lookup(variable)
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// isSwitchedOff reports whether the settings leave the process out.
func (p *process) isSwitchedOff() bool {
	s := p.project.settings
	if slices.Contains(s.disabled, p.key.Value) {
		return true
	}
	if len(s.namespaces) == 0 {
		return false
	}
	own := p.texts("namespace")
	if len(own) == 0 {
		return !slices.Contains(s.namespaces, "default")
	}
	return !slices.ContainsFunc(own, func(n *yaml.Node) bool { return slices.Contains(s.namespaces, p.evaluate(n.Value)) })
}

// readEnvCommands makes layers of env_cmds. The file's shell is not theirs, as in Process Compose.
func (p *project) readEnvCommands(top *section) {
	sees := append(config.Environment{{Ports: true, Pinned: true}}, p.result.Dotenvs...)
	for name, command := range yamlfile.Pairs(top.take("env_cmds", yaml.MappingNode)) {
		switch {
		case !config.ValidVariable(name.Value):
			p.fail(name, "", "%q cannot be the name of a variable", name.Value)
		case command.Kind != yaml.ScalarNode:
			p.fail(command, "", "env_cmds.%s must be a single value", name.Value)
		case !isBlank(command):
			p.addDiagnostic(NotConverted, name, "Use $(COMMAND) in the commands that need the value.", "env_cmds.%s is left out", name.Value)
			p.result.EnvCommands = append(p.result.EnvCommands, config.EnvLayer{Command: &config.EnvCommand{
				Name: name.Value, Script: strings.ReplaceAll(command.Value, "$$", "$"),
				Shell: cmp.Or(p.settings.shell, config.DefaultShell), Dir: filepath.Dir(p.in.Path), Sees: sees,
			}})
		}
	}
}
