package doctor

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/load"
	"kranz/translate/shell"
	"kranz/units/checkout"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/fault"
)

// examineProject checks a project's files, and returns the project if they load.
func (d *Diagnosis) examineProject(ctx context.Context, c *checkout.Checkout, e *engine.Engine) *config.Project {
	options, err := c.Loader(e).Options()
	var project *config.Project
	if err == nil {
		project, err = load.Load(options)
	}
	for _, lack := range checkout.MissingDotenvs(c.Directory, project) {
		d.add("env_file", lack.Name, Warn, "%s", lack)
	}
	if err != nil {
		d.examineFaults(c.Directory, err)
		return nil
	}
	d.ServicesChecked = len(project.Services)
	d.add("config", project.Sources[0].DisplayPath, OK, "loads")
	for _, diagnostic := range project.Diagnostics {
		d.add("config", project.Sources[0].DisplayPath, Warn, "%s", diagnostic)
	}
	if err := checkout.CheckSchedules(ctx, project); err != nil {
		d.add("config", project.Sources[0].DisplayPath, Fail, "%s", checkout.Classify(err).Message)
	}
	d.add("dependencies", project.Title, OK, "all are known, and there is no cycle")

	for i := range project.Services {
		s := &project.Services[i]
		command := config.Command{Context: s.Context}
		if s.Lifecycle.Start != nil {
			command = *s.Lifecycle.Start
		}
		if s.Compose != nil {
			d.examineEngine(ctx, project, s, options.Inherited(s.ID), c.State(e))
			continue
		}
		d.examineCommand(project, s.Name, command, options.Inherited(s.ID), true)
	}
	for _, a := range project.Actions() {
		d.examineCommand(project, a.ID(), a.Command, options.Inherited(a.OwnerID), false)
	}
	d.examineSecrets(project, options.Inherited(""), e)
	d.examinePorts(project, e)
	return project
}

func (d *Diagnosis) examineFaults(directory string, err error) {
	invalid, ok := errors.AsType[*config.Error](err)
	if !ok {
		d.add("config", directory, Fail, "%s", checkout.Classify(err).Message)
		return
	}
	for _, diagnostic := range invalid.Faults {
		check := "config"
		if strings.Contains(diagnostic.Code, "dependency") || invalid.Code == config.DependencyCycle {
			check = "dependencies"
		}
		d.add(check, diagnostic.File, Fail, "%s", diagnostic)
	}
}

// examineCommand checks where and how a command runs. It lists what is in order only if listOK is set.
func (d *Diagnosis) examineCommand(project *config.Project, subject string, cmd config.Command, inherited []string, listOK bool) {
	report := func(check string, status Verdict, detail string) {
		if status != OK || listOK {
			d.add(check, subject, status, "%s", project.Mask(detail))
		}
	}
	if info, err := os.Stat(cmd.Dir); err != nil || !info.IsDir() {
		report("directory", Fail, cmd.Dir+" is not a directory")
	} else {
		report("directory", OK, cmd.Dir)
	}
	for _, layer := range cmd.Environment {
		if layer.File != "" && !layer.Adjacent && checkout.Missing(layer.File) {
			report("env_file", Warn, layer.File+" is missing, and is skipped")
		}
	}
	env, err := environ.Resolve(cmd.Environment, inherited, project.PortEnv)
	if err != nil {
		report("env_file", Fail, err.Error())
		return
	}
	if names := environ.WithheldNames(cmd.Environment, env); len(names) > 0 && listOK {
		report("env_file", Warn, "kranz leaves "+fault.List(names)+" to the program's own dotenv loader, since a file such as .env.development sets that; if it has no loader, list the files in env_files")
	}
	if slices.ContainsFunc(cmd.Environment.Commands(), func(cmd *config.EnvCommand) bool { return cmd.Name == "" || cmd.Name == "PATH" }) {
		return // its PATH is not known without running that
	}
	if _, err := command.LookPath(cmd.Shell, cmd.Dir, env); err != nil && len(cmd.Argv) == 0 {
		report("shell", Fail, err.Error())
	}
	if program := programOf(cmd); program != "" {
		if path, err := command.LookPath(program, cmd.Dir, env); err != nil {
			report("command", Warn, err.Error())
		} else {
			report("command", OK, path)
		}
	}
}

// programOf returns the program that a command begins with, or "" where only a shell could tell.
func programOf(cmd config.Command) string {
	if len(cmd.Argv) == 0 {
		return shell.Program(cmd.Shell, cmd.Script)
	}
	if strings.Contains(cmd.Argv[0], "{{") {
		return "" // a parameter names it
	}
	return cmd.Argv[0]
}
