package export

import (
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	sdbus "github.com/coreos/go-systemd/v22/dbus"

	"mvdan.cc/sh/v3/syntax"

	"kranz/translate"
	"kranz/translate/config"
)

// unit is an exported service unit in the making, with its environment file.
type unit struct {
	*translate.Builder
	stack *exporter
	// subject is what omissions are listed under, and owner the service or group.
	subject, owner string
	context        config.Context
	vars           []config.Var
	// private keeps every argument out of the unit.
	private bool
	// rawOutput is redact_output: false.
	rawOutput bool
	// others counts the environment files of commands in other contexts.
	others int
}

func (e *exporter) begin(name, description, kind, subject, owner string, c config.Context) *unit {
	u := &unit{Builder: translate.NewUnit(name, description), stack: e, subject: subject, owner: owner, context: c, vars: e.Environment(owner, c)}
	u.Service(kind)
	if translate.FitsSetting(c.Dir) {
		u.Set("WorkingDirectory", c.Dir)
	}
	// systemd reads this path as a glob.
	glob := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	u.Set("EnvironmentFile", glob.Replace(filepath.Join(e.Dir, u.envFile("")))).
		Set("SyslogIdentifier", translate.OneLine(subject)).
		LikeAShell()
	return u
}

func (u *unit) finish() {
	u.stack.add(u.Builder)
	u.writeEnv(u.envFile(""), u.vars)
}

func (u *unit) envFile(serial string) string { return u.Name + serial + ".env" }

// script returns a command line of the stack's script.
func (u *unit) script(args ...string) translate.ExecCommand {
	return translate.Command(append([]string{u.stack.Bash, filepath.Join(u.stack.Dir, u.stack.scriptFile())}, args...)...)
}

// command returns the line that runs c through the script's verbs, in c's own context.
func (u *unit) command(c *config.Command, verbs ...string) translate.ExecCommand {
	same := c.Dir == u.context.Dir && reflect.DeepEqual(c.Environment, u.context.Environment)
	if !same || !translate.FitsSetting(c.Dir) {
		file := "/dev/null"
		if !same {
			u.others++
			name := u.envFile("." + strconv.Itoa(u.others))
			u.writeEnv(name, u.stack.Environment(u.owner, c.Context))
			file = filepath.Join(u.stack.Dir, name)
		}
		verbs = append([]string{"within", c.Dir, file}, verbs...)
	}
	masked := u.stack.project.MaskWords(c.Exec())
	for i, word := range c.Exec() {
		if u.private && i > 0 || masked[i] != word {
			word = u.hide(word)
		}
		verbs = append(verbs, word)
	}
	return u.script(verbs...)
}

// hide moves an argument to the environment file, out of the sight of `systemctl show`.
func (u *unit) hide(word string) string {
	name := "KRANZ_ARGUMENT_" + strconv.Itoa(len(u.vars))
	u.vars = append(u.vars, config.Var{Name: name, Value: word})
	return translate.Variable(name)
}

// writeEnv writes variables in the form that systemd and bash read alike,
// and lists what the commands of their context will lack.
func (u *unit) writeEnv(file string, vars []config.Var) {
	holdsSecret := func(v config.Var) bool {
		return v.Value != "" && config.IsSecret(v.Name, v.Value) || u.stack.project.Mask(v.Value) != v.Value
	}
	if !u.rawOutput && (u.private || slices.ContainsFunc(vars, holdsSecret)) {
		u.stack.omit(u.subject, "secrets are not masked in its output")
	}
	special := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
	var text strings.Builder
	for _, v := range vars {
		if syntax.ValidName(v.Name) && translate.IsText(v.Value) {
			text.WriteString(v.Name + `="` + special.Replace(v.Value) + "\"\n")
		} else {
			u.stack.omit(u.subject, "the variable %q is left out: systemd takes only plain names and UTF-8 values", v.Name)
		}
	}
	u.stack.write(file, text.String())
}

// limit sets a timeout, of which 0 means none.
func (u *unit) limit(name string, timeout time.Duration) {
	if timeout == 0 {
		u.Set(name, translate.Infinity)
	} else {
		u.Duration(name, timeout)
	}
}

// without drops a property.
func (u *unit) without(name string) {
	u.Properties = slices.DeleteFunc(u.Properties, func(p sdbus.Property) bool { return p.Name == name })
}
