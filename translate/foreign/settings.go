package foreign

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// SettingsFile is the dotenv file in which Process Compose looks for its own
// variables. Its processes inherit them too.
const SettingsFile = ".pc_env"

// DisableDotenv is the variable that, set to anything, keeps Process Compose from reading .env.
const DisableDotenv = "PC_DISABLE_DOTENV"

// settings are the variables with which Process Compose changes what a file means. None counts in .env.
type settings struct {
	disabled, namespaces map[string]bool
	withoutDotenv        bool
	shell                string
}

func (c *conversion) readSettings() settings {
	top := &yaml.Node{}
	if _, err := c.read(filepath.Join(filepath.Dir(c.in.Path), SettingsFile)); err == nil {
		c.addDiagnostic(NotConverted, top, "Move the variables that you need to .env.", "a kranz.yaml does not read %s", SettingsFile)
	}
	if files, _ := c.in.OwnEnv("PC_CONFIG_FILES"); files != "" {
		c.addDiagnostic(Ignored, top, "Name the last file with -f, and the one before it in its extends.", "PC_CONFIG_FILES is ignored")
	}
	s := settings{disabled: c.nameSet("PC_DISABLED_PROCESSES"), namespaces: c.nameSet("PC_NAMESPACES")}
	if len(s.disabled)+len(s.namespaces) > 0 {
		c.addDiagnostic(NotConverted, top, "", "what PC_DISABLED_PROCESSES and PC_NAMESPACES leave out today is written as disabled")
	}
	_, s.withoutDotenv = c.in.OwnEnv(DisableDotenv)
	s.shell, _ = c.in.OwnEnv("COMPOSE_SHELL")
	return s
}

// nameSet reads a variable that lists names between commas.
func (c *conversion) nameSet(variable string) map[string]bool {
	text, _ := c.in.OwnEnv(variable)
	names := map[string]bool{}
	for name := range strings.SplitSeq(text, ",") {
		names[strings.TrimSpace(name)] = true
	}
	delete(names, "")
	return names
}

// isSwitchedOff reports whether the settings leave the process out.
func (p *process) isSwitchedOff() bool {
	s := p.project.settings
	if s.disabled[p.key.Value] {
		return true
	}
	if len(s.namespaces) == 0 {
		return false
	}
	own := p.texts("namespace")
	if len(own) == 0 {
		return !s.namespaces["default"]
	}
	return !slices.ContainsFunc(own, func(n *yaml.Node) bool { return s.namespaces[p.evaluate(n.Value)] })
}

// envCommands returns env_cmds: shell text by the name of the variable that gets its output.
func (s *section) envCommands() []config.Var {
	var commands []config.Var
	for name, command := range pairs(s.take("env_cmds", yaml.MappingNode)) {
		switch {
		case name.Value == "" || strings.ContainsAny(name.Value, "=\x00"):
			s.fail(name, "", "%q cannot be the name of a variable", name.Value)
		case command.Kind != yaml.ScalarNode:
			s.fail(command, "", "env_cmds.%s must be a single value", name.Value)
		case !isBlank(command):
			s.addDiagnostic(NotConverted, name, "Use $(COMMAND) in the commands that need the value.", "env_cmds.%s is left out", name.Value)
			commands = append(commands, config.Var{Name: name.Value, Value: strings.ReplaceAll(command.Value, "$$", "$")})
		}
	}
	return commands
}
