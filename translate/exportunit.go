package translate

import (
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	sdbus "github.com/coreos/go-systemd/v22/dbus"

	"kranz/translate/config"
)

// exported is an exported service unit in the making, with its environment file.
type exported struct {
	*builder
	stack *exporter
	// subject is what omissions are listed under, and owner the service or group.
	subject, owner string
	context        config.Context
	vars           []config.Var
	// private keeps every argument out of the unit.
	private bool
	// others counts the environment files of commands in other contexts.
	others int
}

func (e *exporter) begin(name, description, kind, subject, owner string, c config.Context) *exported {
	u := &exported{builder: newUnit(name, description), stack: e, subject: subject, owner: owner, context: c, vars: e.Environment(owner, c)}
	u.set("Type", kind)
	if FitsSetting(c.Dir) {
		u.set("WorkingDirectory", c.Dir)
	}
	// systemd reads this path as a glob.
	glob := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	u.set("EnvironmentFile", glob.Replace(filepath.Join(e.Dir, u.envFile("")))).
		set("SyslogIdentifier", oneLine(subject)).
		likeAShell()
	return u
}

func (u *exported) finish() {
	u.stack.add(u.builder)
	u.writeEnv(u.envFile(""), u.vars)
}

func (u *exported) envFile(serial string) string { return u.Name + serial + ".env" }

// script returns a command line of the stack's script.
func (u *exported) script(args ...string) execCommand {
	return command(append([]string{"/bin/bash", filepath.Join(u.stack.Dir, u.stack.scriptFile())}, args...)...)
}

// command returns the line that runs c through the script's verbs, in c's own context.
func (u *exported) command(c *config.Command, verbs ...string) execCommand {
	same := c.Dir == u.context.Dir && reflect.DeepEqual(c.Environment, u.context.Environment)
	if !same || !FitsSetting(c.Dir) {
		file := "/dev/null"
		if !same {
			u.others++
			name := u.envFile("." + strconv.Itoa(u.others))
			u.writeEnv(name, u.stack.Environment(u.owner, c.Context))
			file = filepath.Join(u.stack.Dir, name)
		}
		verbs = append([]string{"within", c.Dir, file}, verbs...)
	}
	for i, word := range c.Exec() {
		if u.private && i > 0 || u.stack.project.Mask(word) != word {
			word = u.hide(word)
		}
		verbs = append(verbs, word)
	}
	return u.script(verbs...)
}

// hide moves an argument to the environment file, out of the sight of `systemctl show`.
func (u *exported) hide(word string) string {
	name := "KRANZ_ARGUMENT_" + strconv.Itoa(len(u.vars))
	u.vars = append(u.vars, config.Var{Name: name, Value: word})
	return variableMark + name
}

// writeEnv writes variables in the form that systemd and bash read alike.
func (u *exported) writeEnv(file string, vars []config.Var) {
	special := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	var text strings.Builder
	for _, v := range vars {
		if isIdentifier(v.Name) && isText(v.Value) {
			text.WriteString(v.Name + `="` + special.Replace(v.Value) + "\"\n")
		} else {
			u.stack.omit(u.subject, "the variable %q is left out: systemd takes only plain names and UTF-8 values", v.Name)
		}
	}
	u.stack.write(file, text.String())
}

func isIdentifier(name string) bool {
	const digits = "0123456789"
	return name != "" && !strings.Contains(digits, name[:1]) &&
		strings.Trim(name, digits+"_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// without drops a property.
func (b *builder) without(name string) *builder {
	b.Properties = slices.DeleteFunc(b.Properties, func(p sdbus.Property) bool { return p.Name == name })
	return b
}
