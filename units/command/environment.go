package command

import (
	"cmp"
	"context"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/live"
	"kranz/units/probe"
)

// ForRun returns one of a spec's commands as it is to run now, and the captured environment that it starts from.
func ForRun(ctx context.Context, rt *live.Runtime, spec *live.Spec, c *config.Command, run int) (*exec.Cmd, live.Environ, error) {
	env, inherited, err := Environment(rt, spec, c.Context, run)
	if err != nil {
		return nil, inherited, err
	}
	cmd, err := New(ctx, c.Exec(), c.Dir, env)
	return cmd, inherited, err
}

// ProbeTarget returns a probe of the spec's service, ready to be tried.
func ProbeTarget(rt *live.Runtime, spec *live.Spec, p config.Probe, run int) (probe.Target, error) {
	c := spec.Service.Context
	env, _, err := Environment(rt, spec, c, run)
	secrets, plainNames, readErr := rt.Secrets()
	secrets = append(secrets, config.RunSecrets(env, spec.Secrets, nil, &p)...)
	return probe.Target{
		Probe:   p,
		Env:     env,
		Masker:  config.NewMasker(secrets, plainNames...),
		Command: func(ctx context.Context) (*exec.Cmd, error) { return unattended(ctx, c.Shell, p.Command, c.Dir, env) },
	}, cmp.Or(err, readErr)
}

// Environment returns the variables for one of a spec's commands in a run, reading
// the dotenv files as they are now, and the captured environment that they start from.
func Environment(rt *live.Runtime, spec *live.Spec, c config.Context, run int) ([]string, live.Environ, error) {
	inherited, err := rt.Environ(spec.Environ)
	if err != nil {
		return nil, inherited, err
	}
	c.Environment, err = FillStored(rt, spec, c.Environment)
	if err != nil {
		return nil, inherited, err
	}
	env, err := Resolve(spec, c, inherited.In(rt.Name, rt.Worktree), run)
	return env, inherited, err
}

// RefreshVariables has a service's spec describe the variables that a run gets now, and returns its
// new fingerprint, or "" if they are the same. A restart by a watch, a crash or systemctl loads no
// configuration, yet reads the dotenv files again and takes what env_command has last printed.
func RefreshVariables(rt *live.Runtime, spec *live.Spec) string {
	s := spec.Service
	inherited, err := rt.Environ(spec.Environ)
	if err != nil {
		return "" // the start fails on it
	}
	layers := s.Context.Environment
	if s.Compose == nil {
		layers = s.Lifecycle.Start.Environment
	}
	evaluator := environ.NewEvaluator(spec.PortEnv)
	scope := environ.BeforeRun(rt.Name, s.Name, inherited.In(rt.Name, rt.Worktree))
	variables := evaluator.Digests(evaluator.Apply(scope, layers...), layers)
	maps.DeleteFunc(variables, func(name, _ string) bool { return !s.RestartsFor(name) })
	printed := rt.Printed(spec).Digests()
	if maps.Equal(variables, s.Variables) && maps.Equal(printed, spec.Printed) {
		return ""
	}
	s.Variables = variables
	spec.Printed = printed
	spec.Definition.Fingerprint = live.Fingerprint(*s, spec.Directory)
	return spec.Definition.Fingerprint
}

// Resolve is Environment for given inherited variables, and a context whose commands have been filled in.
func Resolve(spec *live.Spec, c config.Context, inherited []string, run int) ([]string, error) {
	env := With(inherited, "PWD", c.Dir)
	if owner := spec.Definition.Target.Owner(); owner != "" {
		env = With(env, "KRANZ_SERVICE", owner)
		env = With(env, "KRANZ_RUN", strconv.Itoa(run))
	}
	env, err := environ.Resolve(c.Environment, env, spec.PortEnv)
	for _, v := range spec.Env {
		env = With(env, v.Name, v.Value)
	}
	return env, err
}

// With sets a variable in a copy of an environment.
func With(env []string, name, value string) []string {
	prefix := name + "="
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, prefix) })
	return append(env, prefix+value)
}

// Lookup returns a variable of an environment. Of two entries with one name the later counts.
func Lookup(env []string, name string) (value string, set bool) {
	for _, entry := range slices.Backward(env) {
		if value, set = strings.CutPrefix(entry, name+"="); set {
			return value, true
		}
	}
	return "", false
}
