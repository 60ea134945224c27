package install

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/export"
	"kranz/units/command"
	"kranz/units/live"
	"kranz/units/record"
)

// variablePicker picks the variables that go into an export: those that the project
// sets, and PATH. The rest of the caller's environment is not the project's to keep.
type variablePicker struct {
	inherited []string
	ports     []config.Var
	// fill runs the commands among an environment's layers.
	fill func(config.Environment) (config.Environment, error)
	// err is the first fault in an environment.
	err error
}

func (pick *variablePicker) variables(owner string, context config.Context) []config.Var {
	layers, fillErr := pick.fill(context.Environment)
	context.Environment = layers
	spec := &live.Spec{Definition: record.Definition{Target: record.ServiceTarget(owner)}, PortEnv: pick.ports}
	env, err := command.Resolve(spec, context, pick.inherited, 1)
	pick.err = cmp.Or(pick.err, fillErr, err)
	own := command.ProjectVariables(layers, pick.ports)
	vars := slices.DeleteFunc(environ.Split(env), func(v config.Var) bool {
		_, isOwn := own.Lookup(v.Name)
		return !isOwn
	})
	slices.SortFunc(vars, func(a, b config.Var) int { return strings.Compare(a.Name, b.Name) })
	return vars
}

// leftBehind lists the caller's variables that shell text names and will not have.
func (pick *variablePicker) leftBehind(project *config.Project) []export.Omission {
	var omissions []export.Omission
	caller := environ.Inherit(pick.inherited)
	check := func(subject, owner string, command *config.Command) {
		if command == nil {
			return
		}
		var names []string
		os.Expand(command.Script, func(reference string) string {
			name := reference
			if operator := strings.IndexAny(reference, ":-=?+#%/[^,"); operator >= 0 {
				name = reference[:operator]
			}
			if _, set := caller.Lookup(name); set && !managerSets(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
			return ""
		})
		for _, v := range pick.variables(owner, command.Context) {
			names = slices.DeleteFunc(names, func(name string) bool { return name == v.Name })
		}
		for _, name := range names {
			omissions = append(omissions, export.Omission{
				Subject: subject, Detail: "$" + name + " is not taken from your shell, unless its env has `" + name + ": $" + name + "`",
			})
		}
	}
	for i := range project.Services {
		s := &project.Services[i]
		for _, command := range []*config.Command{s.Lifecycle.Start, s.Lifecycle.Stop, s.Lifecycle.Logs} {
			check(s.Name, s.Name, command)
		}
	}
	for _, a := range project.Actions() {
		check(a.ID(), a.Owner, &a.Command)
	}
	return slices.Compact(omissions)
}

// managerSets reports whether every unit of a user manager has this variable.
func managerSets(name string) bool {
	return slices.Contains([]string{"HOME", "USER", "LOGNAME", "SHELL", "LANG", "PATH", "PWD", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"}, name)
}
