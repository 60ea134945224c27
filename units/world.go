package units

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// World is the directory and environment of a service, for a command of the caller's own.
type World struct {
	Dir, Shell string
	// Env is the whole environment, as NAME=VALUE.
	Env []string

	project *config.Project
	// layers have the outputs of their commands filled in.
	layers config.Environment
}

// World returns that of a service or group by the files as they are now, or for ""
// that of the project's defaults. It starts nothing, but gives out the automatic
// ports that the checkout lacks, and runs env_command unless a running service has its values.
func (p *Project) World(ctx context.Context, owner string) (*World, error) {
	caller, err := live.CaptureEnviron()
	if err != nil {
		return nil, err
	}
	e, err := p.optionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	if e == nil {
		return worldAtRest(ctx, p, owner, caller)
	}
	return worldOfRuntime(ctx, p, e, owner, caller)
}

func worldAtRest(ctx context.Context, p *Project, owner string, caller live.Environ) (*World, error) {
	// The name and the owner are settled first, so that a mistake takes no ports.
	project, err := p.loader(nil).inheriting(caller.Vars).load()
	if err == nil {
		_, err = ownerSpec(&live.Config{Project: project}, owner)
	}
	if err != nil {
		return nil, err
	}
	site, err := p.site(nil, project)
	if err != nil {
		return nil, err
	}
	inherited := caller.In(site.Name)
	project, err = p.loader(nil).allocating().inheriting(inherited).load()
	if err != nil {
		return nil, err
	}
	spec, err := ownerSpec(&live.Config{Project: project}, owner)
	if err != nil {
		return nil, err
	}
	warnOfOtherCheckout(p, project, "", append(project.Service(owner).Dependencies(), owner)...)
	layers, err := unstoredCommands{p, project, inherited, environ.Outputs{}}.fill(ctx, spec.Context().Environment)
	if err != nil {
		return nil, err
	}
	return newWorld(project, spec, layers, inherited, 0)
}

func worldOfRuntime(ctx context.Context, p *Project, e *engine.Engine, owner string, caller live.Environ) (*World, error) {
	snap, err := e.Observe(ctx)
	if err != nil {
		return nil, err
	}
	cfg := *snap.Config
	if cfg.Touched() {
		l := p.loader(e).allocating()
		project, err := l.load()
		if err == nil {
			cfg.Project = project
		} else {
			l.warnLastGood(err)
		}
	}
	spec, err := ownerSpec(&cfg, owner)
	if err != nil {
		return nil, err
	}
	warnOfOtherCheckout(p, cfg.Project, e.Name, append(cfg.Project.Service(owner).Dependencies(), owner)...)
	commands := newEnvCommands(p, e)
	commands.need(spec, commandsInUse(snap))
	if err := commands.run(ctx); err != nil {
		return nil, err
	}
	spec.Made = time.Now() // so that a failure just now counts
	layers, err := e.Layers(spec, spec.Context().Environment)
	if err != nil {
		return nil, envCommandFault(cfg.Project, err)
	}
	stored, err := e.Environ(spec.Environ)
	if err != nil {
		return nil, err
	}
	return newWorld(cfg.Project, spec, layers, stored.Beside(caller).In(e.Name), snap.Record(spec.Definition.Target).RunNumber())
}

// ownerSpec returns the spec of a command that runs in the context of a service, of a group or, for "", of the project.
func ownerSpec(cfg *live.Config, owner string) (*live.Spec, error) {
	in := func(id, name string, c config.Context) (*live.Spec, error) {
		spec := cfg.Spec(id)
		spec.Definition.Target = record.ServiceTarget(name)
		spec.Command = &config.Command{Context: c}
		return spec, nil
	}
	if owner == "" {
		return in("", "", cfg.Project.Context)
	}
	for _, g := range cfg.Project.Groups {
		if g.Name == owner {
			return in(g.ID, g.Name, g.Context)
		}
	}
	s, err := plan.NewSnapshot(plan.Input{Project: cfg.Project}).One(owner)
	if err != nil {
		return nil, err
	}
	if start := s.Configured.Lifecycle.Start; start != nil {
		return in(s.Configured.ID, s.Name(), start.Context)
	}
	return in(s.Configured.ID, s.Name(), s.Configured.Context)
}

func newWorld(project *config.Project, spec *live.Spec, layers config.Environment, inherited []string, run int) (*World, error) {
	c := spec.Context()
	c.Environment = layers
	env, err := spec.Resolve(c, inherited, run)
	if err != nil {
		return nil, fault.New(fault.InvalidConfig, "%s", project.Mask(err.Error())).WithHint("%v checks the project.", fault.Try(fault.Doctor))
	}
	return &World{Dir: c.Dir, Shell: c.Shell, Env: env, project: project, layers: layers}, nil
}

// Command returns a program and its arguments, ready to be run in the world.
// A single word that names neither a program nor a file is text for the world's shell.
func (w *World) Command(words []string) (*exec.Cmd, error) {
	if _, err := realDirectory(w.Dir); err != nil {
		return nil, fault.New(fault.Directory, "the directory %s does not exist", w.project.Mask(w.Dir)).WithHint("Create it, or change dir.")
	}
	program, err := live.LookPath(words[0], w.Dir, w.Env)
	if errors.Is(err, live.ErrNoProgram) && len(words) == 1 {
		words = []string{w.Shell, "-c", words[0]}
		program, err = live.LookPath(w.Shell, w.Dir, w.Env)
	}
	if err != nil {
		return nil, &NoProgram{Dir: w.Dir, Exists: errors.Is(err, live.ErrNotExecutable), err: err}
	}
	return &exec.Cmd{Path: program, Args: words, Dir: w.Dir, Env: w.Env}, nil
}

// NoProgram is the error of a command whose program is not on its world's PATH, or is a file that cannot be executed.
type NoProgram struct {
	Dir    string
	Exists bool
	err    error
}

func (e *NoProgram) Error() string { return e.err.Error() }

// Variables returns, by name, what turns the caller's environment into the world's:
// each variable that the project sets, and any other in which the two differ.
func (w *World) Variables() []config.Var {
	own := ownVariables(w.layers, w.project.PortEnv)
	vars := slices.DeleteFunc(environ.Split(w.Env), func(v config.Var) bool {
		_, ours := own.Lookup(v.Name)
		value, set := os.LookupEnv(v.Name)
		return v.Name == "PWD" || !ours && set && value == v.Value
	})
	slices.SortFunc(vars, func(a, b config.Var) int { return strings.Compare(a.Name, b.Name) })
	return vars
}

// Mask returns a variable's value as it may be shown.
func (w *World) Mask(v config.Var) string {
	if config.IsSecret(v.Name, v.Value) {
		return config.Redacted
	}
	known := config.Project{Secrets: mergeSecrets(w.project.Secrets, environ.Secrets(environ.Split(w.Env)))}
	return known.Mask(v.Value)
}

// ownVariables returns a scope that has the names that layers set, and those that every
// service gets. With nothing inherited its values are wrong, but the names are the project's alone.
func ownVariables(layers config.Environment, ports []config.Var) *environ.Scope {
	own := environ.Inherit([]string{"PATH=", "PYTHONUNBUFFERED=", "KRANZ_RUNTIME=", "KRANZ_SERVICE=", "KRANZ_RUN="})
	evaluator := environ.Evaluator{Read: environ.ReadFile, Report: func(environ.Problem) {}, Ports: map[string]string{}}
	for _, port := range ports {
		evaluator.Ports[port.Name] = port.Value
	}
	for _, layer := range layers {
		own = evaluator.Apply(own, layer)
	}
	return own
}
