package checkout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/plan"
)

// Admit checks an ad hoc service against the project, and returns it completed, and the project with it.
func (l Loader) Admit(a config.AdHoc) (config.AdHoc, *config.Project, error) {
	switch {
	case len(a.Words) == 0 || strings.TrimSpace(a.Words[0]) == "":
		return a, nil, fault.New(fault.MissingCommand, "%q needs a command", a.Name)
	case a.Name == "" || strings.HasPrefix(a.Name, "-") || strings.ContainsAny(a.Name, "/#"):
		return a, nil, fault.New(fault.InvalidArguments, "%q cannot be a service's name", a.Name).WithHint("Choose one with no / or #, and no - at its start.")
	case !utf8.ValidString(strings.Join(append([]string{a.Name, a.Dir, fmt.Sprint(a.Env)}, a.Words...), " ")):
		return a, nil, fault.New(fault.InvalidArguments, "the service's name, directory, variables and command must be UTF-8")
	case a.For < 0:
		return a, nil, fault.New(fault.InvalidArguments, "a service cannot last for %s", a.For)
	case a.For > 0:
		a.Until = time.Now().Add(a.For)
	}
	dir, err := RealDirectory(config.Absolute(l.checkout.Directory, a.Dir))
	if err != nil {
		return a, nil, err
	}
	a.Dir = dir
	project, err := l.Load()
	if err != nil {
		return a, nil, err
	}
	a.DependsOn = slices.Clone(a.DependsOn)
	for i, name := range a.DependsOn {
		s, err := plan.AtRest(project).One(name)
		if err != nil {
			return a, nil, err
		}
		a.DependsOn[i] = s.Name()
	}
	l.adHoc = ReplaceAdHoc(project.AdHoc, a)
	project, err = l.Load()
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		// The files have just loaded, so the fault is in the arguments.
		return a, nil, fault.New(fault.InvalidArguments, "%s", invalid.Faults[0].Message).WithHint("%s", cmp.Or(invalid.Faults[0].Hint, "Nothing was changed."))
	}
	if err == nil && project.AdHocService(a.Name) == nil {
		return a, nil, fault.New(fault.ServiceExists, "the configuration declares %q already", a.Name).
			WithHint("Choose another name; %v starts that one.", fault.Try(fault.Start, a.Name))
	}
	return a, project, err
}

// ReplaceAdHoc returns a copy of the list in which a has its namesake's place, or the last.
func ReplaceAdHoc(list []config.AdHoc, a config.AdHoc) []config.AdHoc {
	list = slices.Clone(list)
	if i := slices.IndexFunc(list, func(old config.AdHoc) bool { return old.Name == a.Name }); i >= 0 {
		list[i] = a
		return list
	}
	return append(list, a)
}
