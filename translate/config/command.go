package config

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Var is one name and value of an ordered map.
type Var struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// ValidVariable reports whether an environment can have a variable of this name.
func ValidVariable(name string) bool { return name != "" && !strings.ContainsAny(name, "=\x00") }

// DefaultShell has no directory, since NixOS has no /bin/bash.
const DefaultShell = "bash"

// Context is where, and with what environment, a command runs.
type Context struct {
	// Dir is absolute.
	Dir         string      `json:"dir,omitempty"`
	Shell       string      `json:"shell,omitempty"`
	Environment Environment `json:"environment,omitempty"`
	// ShownEnv is the env maps in effect, expanded when the project was loaded
	// and redacted. It is for display; commands get Environment.
	ShownEnv []Var `json:"shown_env,omitempty"`
}

// Environment is the layers, lowest first, that go on top of the inherited
// environment. It stays unevaluated because its files are read at every start.
type Environment []EnvLayer

// EnvLayer is one layer of an Environment: a File, Vars, a Command or the Ports.
type EnvLayer struct {
	// File is the absolute path of a dotenv file, which may be missing.
	File string `json:"file,omitempty"`
	// Adjacent marks the .env beside the declaring file, with .env.local over it: it sets only names
	// that are not inherited, and nobody is warned when it is missing.
	Adjacent bool `json:"adjacent,omitempty"`
	// Reader, on that layer, decides which of its names are left to a program that loads dotenv files itself.
	Reader *DotenvReader `json:"reader,omitempty"`
	// Vars are as written: their values see the layers below when expanded.
	Vars []Var `json:"vars,omitempty"`
	// Dotenvs maps the names of Vars that an override file set to the .env beside
	// that file. Their values see it in place of the adjacent one.
	Dotenvs map[string]string `json:"dotenvs,omitempty"`
	// Command sets nothing until a start has run it; see units/command.
	Command *EnvCommand `json:"command,omitempty"`
	// Ports marks the place of the project's PortEnv, of Port if it is set, and
	// of Vars, which then are other names for those.
	Ports bool `json:"ports,omitempty"`
	Port  int  `json:"port,omitempty"`
	// Pinned keeps the layers above from changing the port variables, up to the
	// next Ports layer. What they build from a port then has the real one.
	Pinned bool `json:"pinned,omitempty"`
}

// DotenvReader is the command for which a .env is read.
type DotenvReader struct {
	Dir string `json:"dir"`
	// Service is the name and the command of a service, which tell in what mode it runs. It is "" for any other command.
	Service string `json:"service,omitempty"`
	// Names are the variables that its definition names, and Files the base names of the env_files that it lists.
	Names []string `json:"names,omitempty"`
	Files []string `json:"files,omitempty"`
}

// EnvCommand is shell text whose output sets variables.
type EnvCommand struct {
	// Name is the variable whose value an entry of env_cmds prints. It is empty
	// for an env_command, which prints a dotenv file or what `env -0` does.
	Name   string `json:"name,omitempty"`
	Script string `json:"script"`
	Shell  string `json:"shell"`
	Dir    string `json:"dir"`
	// Sees is its own environment, which has no commands.
	Sees Environment `json:"sees,omitempty"`
}

// Optional reports whether a failure of the command is only a warning, as in Process Compose.
func (c *EnvCommand) Optional() bool { return c.Name != "" }

// Key is equal for commands that are the same in every way.
func (c *EnvCommand) Key() string {
	data, _ := json.Marshal(c) // it is plain data
	return string(data)
}

// ForAnyCommand returns a service's layers for a command of the user's, which may run in another mode than the service.
func (e Environment) ForAnyCommand() Environment {
	e = slices.Clone(e)
	for i, layer := range e {
		if layer.Reader != nil {
			e[i].Reader = new(*layer.Reader)
			e[i].Reader.Service = ""
		}
	}
	return e
}

// Commands returns the commands among the layers, lowest first.
func (e Environment) Commands() []*EnvCommand {
	var commands []*EnvCommand
	for _, layer := range e {
		if layer.Command != nil {
			commands = append(commands, layer.Command)
		}
	}
	return commands
}

// Command is something to execute: shell text or an argument vector.
type Command struct {
	Context
	// Script is text for Shell -c, with $$ escapes already resolved.
	Script string `json:"script,omitempty"`
	// Argv is executed with no shell. In an action it may hold {{name}} placeholders.
	Argv []string `json:"argv,omitempty"`
	// Timeout 0 means none.
	Timeout time.Duration `json:"timeout,omitempty"`
	Confirm bool          `json:"confirm,omitempty"`
}

// Exec returns the argument vector that runs the command.
func (c *Command) Exec() []string {
	if len(c.Argv) > 0 {
		return c.Argv
	}
	return []string{c.Shell, "-c", c.Script}
}

// Display returns the shell text, or the argument vector quoted for a shell.
func (c *Command) Display() string {
	if len(c.Argv) > 0 {
		return QuoteWords(c.Argv)
	}
	return c.Script
}

// QuoteWords joins words into a line that a POSIX shell splits back into them.
func QuoteWords(words []string) string {
	special := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune("_-+=@%:,./", r)
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, special) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

// NamesContainerTool reports whether the command seems to start or attach to a container.
func (c *Command) NamesContainerTool() bool {
	return slices.ContainsFunc([]string{"docker", "podman", "nerdctl"}, func(tool string) bool { return strings.Contains(c.Display(), tool) })
}
