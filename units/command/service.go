package command

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/fault"
	"kranz/units/live"
)

// ServiceEnvironment is the directory and environment of a service, for a command of the caller's own.
type ServiceEnvironment struct {
	project *config.Project
	// context has the outputs of its commands filled in.
	context config.Context
	// env is the whole environment, as NAME=VALUE.
	env []string
}

// NewServiceEnvironment resolves a spec's environment, given its layers with their commands filled in.
func NewServiceEnvironment(project *config.Project, spec *live.Spec, layers config.Environment, inherited []string, run int) (*ServiceEnvironment, error) {
	c := spec.Context()
	c.Environment = layers
	env, err := Resolve(spec, c, inherited, run)
	if err != nil {
		return nil, fault.New(fault.InvalidConfig, "%s", project.Mask(err.Error())).WithHint("%v checks the project.", fault.Try(fault.Doctor))
	}
	return &ServiceEnvironment{project: project, context: c, env: env}, nil
}

// Command returns a program and its arguments, ready to be run. Its error may wrap a *ProgramError.
// A single word that names neither a program nor a file is text for the service's shell.
func (s *ServiceEnvironment) Command(words []string) (*exec.Cmd, error) {
	cmd, err := New(context.Background(), words, s.context.Dir, s.env)
	missing, isProgram := errors.AsType[*ProgramError](err)
	switch {
	case isProgram && !missing.Exists && len(words) == 1:
		return s.Command([]string{s.context.Shell, "-c", words[0]})
	case isProgram:
		return nil, fault.New(fault.OperationFailed, "%w", err).WithHint("The command runs in %s, with the project's PATH.", missing.Dir)
	case err != nil:
		return nil, fault.New(fault.Directory, "the directory %s does not exist", s.project.Mask(s.context.Dir)).WithHint("Create it, or change dir.")
	}
	return cmd, nil
}

// Variables returns, by name, what turns the caller's environment into the service's:
// each variable that the project sets, and any other in which the two differ.
func (s *ServiceEnvironment) Variables() []config.Var {
	own := ProjectVariables(s.context.Environment, s.project.PortEnv)
	vars := slices.DeleteFunc(environ.Split(s.env), func(v config.Var) bool {
		_, ours := own.Lookup(v.Name)
		value, set := os.LookupEnv(v.Name)
		return v.Name == "PWD" || !ours && set && value == v.Value
	})
	slices.SortFunc(vars, func(a, b config.Var) int { return strings.Compare(a.Name, b.Name) })
	return vars
}

// Mask returns a variable's value as it may be shown.
func (s *ServiceEnvironment) Mask(v config.Var) string {
	if config.IsSecret(v.Name, v.Value) {
		return config.Redacted
	}
	known := config.Project{Secrets: slices.Concat(s.project.Secrets, environ.Secrets(environ.Split(s.env))), PlainNames: s.project.PlainNames}
	return known.Mask(v.Value)
}

// ProjectVariables returns a scope that has the names that layers set, and those that every
// service gets. With nothing inherited its values are wrong, but the names are the project's alone.
func ProjectVariables(layers config.Environment, ports []config.Var) *environ.Scope {
	own := environ.Inherit([]string{"PATH=", "PYTHONUNBUFFERED=", "KRANZ_RUNTIME=", "KRANZ_HOST=", "KRANZ_SERVICE=", "KRANZ_RUN="})
	return environ.NewEvaluator(ports).Apply(own, layers...)
}
