package doctor

import (
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/linux/proc"
	"kranz/units/live"
)

// examineSecrets lists the variables, the project's and the inherited ones, that have something masked in output.
func (d *Diagnosis) examineSecrets(project *config.Project, inherited []string) {
	plainNames := slices.Concat(project.PlainNames, config.LoginNames(inherited))
	var anywhere, asPassword []string
	for _, entry := range slices.Concat(project.SecretVariables, inherited) {
		name, _, _ := strings.Cut(entry, "=")
		secrets := config.RunSecrets([]string{entry}, nil, nil)
		switch {
		case slices.ContainsFunc(secrets, func(secret string) bool { return config.IsMaskedAnywhere(secret, plainNames) }):
			anywhere = append(anywhere, name)
		case len(secrets) > 0:
			asPassword = append(asPassword, name)
		}
	}
	list := func(how string, names []string) {
		if len(names) > 0 {
			slices.Sort(names)
			d.add("secrets", project.Title, OK, "%s: %s", how, strings.Join(slices.Compact(names), ", "))
		}
	}
	list("masked in output", anywhere)
	list("masked only where they stand as a password", asPassword)
}

// knownSecrets returns a project that masks the secrets of every runtime, and of a project that may be nil.
func knownSecrets(project *config.Project, runtimes []*live.Runtime) *config.Project {
	known := &config.Project{}
	if project != nil {
		known.Secrets = project.OutputSecrets()
		known.PlainNames = slices.Clone(project.PlainNames)
	}
	for _, rt := range runtimes {
		values, names, _ := rt.Secrets() // one that is ending has none
		known.Secrets = append(known.Secrets, values...)
		known.PlainNames = append(known.PlainNames, names...)
	}
	return known
}

// commandLine is the only way in which a process's arguments are shown. It masks the
// secrets that they spell out, the known ones, and those in the process's own environment.
func commandLine(pid int, known *config.Project) string {
	env := strings.Split(proc.File(pid, "environ"), "\x00")
	all := config.Project{
		Secrets:    slices.Concat(known.Secrets, config.RunSecrets(env, nil, nil)),
		PlainNames: slices.Concat(known.PlainNames, config.LoginNames(env)),
	}
	return strings.Join(all.MaskWords(proc.Arguments(pid)), " ")
}
