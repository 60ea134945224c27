package doctor

import (
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/linux/proc"
	"kranz/units/live"
)

// examineSecrets lists the variables, the project's and the inherited ones, that have something masked in output.
func (d *Diagnosis) examineSecrets(project *config.Project, inherited []string, e *engine.Engine) {
	printed, notRun := printedVariables(project, e)
	given := slices.Concat(inherited, printed)
	plainNames := slices.Concat(project.PlainNames, config.LoginNames(given))
	var anywhere, asPassword []string
	for _, entry := range slices.Concat(project.SecretVariables, given) {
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
	list("secrets from env_command are masked too, but not listed until a start has run it for", notRun)
}

// printedVariables returns each NAME=VALUE that the runtime, which may be nil, has stored of the
// project's env_commands, and the services and groups for which it has nothing. It runs no command.
func printedVariables(project *config.Project, e *engine.Engine) (entries, notRun []string) {
	var cfg *live.Config
	if e != nil {
		cfg, _ = e.Config() // one that is ending has none
	}
	gather := func(id, name string, c config.Context) {
		for _, envCommand := range c.Environment.Commands() {
			var result live.EnvResult
			if cfg != nil {
				result = e.StoredResult(cfg.Spec(id), envCommand)
			}
			if !result.Succeeded {
				notRun = append(notRun, name)
			}
			for _, entry := range result.Entries {
				entries = append(entries, string(entry))
			}
		}
	}
	for _, s := range project.Services {
		gather(s.ID, s.Name, s.Context)
	}
	for _, g := range project.Groups {
		gather(g.ID, g.Name, g.Context)
	}
	slices.Sort(entries)
	return slices.Compact(entries), notRun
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
