package live

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/probe"
	"kranz/units/state"
)

// Spec is all that a launcher needs to start a target. It is written before a
// start and left alone while the target is active, so it is also the
// definition in force when the configuration has moved on.
type Spec struct {
	// Service is set for a service, and Command with Env for an action.
	Service *config.Service `json:"service,omitempty"`
	Command *config.Command `json:"command,omitempty"`
	Env     []config.Var    `json:"env,omitempty"`

	Gates   []Gate       `json:"gates,omitempty"`
	PortEnv []config.Var `json:"port_env,omitempty"`
	Environ string       `json:"environ"`
	// Secrets are to be masked in what is said about the target.
	Secrets []string `json:"secrets,omitempty"`
}

// Gate is a dependency as a launcher waits for it.
type Gate struct {
	config.Dependency
	Key string `json:"key"`
}

// ServiceSpec returns the spec of a service, without its gates.
func (c *Config) ServiceSpec(s *config.Service) *Spec {
	service := *s
	service.Actions = nil
	return &Spec{Service: &service, PortEnv: c.Project.PortEnv, Environ: c.EnvironOf(s.ID), Secrets: c.Project.Secrets}
}

// ActionSpec returns the spec of one run of an action.
func (c *Config) ActionSpec(a *config.Action, i config.Invocation) *Spec {
	return &Spec{Command: &i.Command, Env: i.Env, PortEnv: c.Project.PortEnv, Environ: c.EnvironOf(a.OwnerID), Secrets: c.Project.Secrets}
}

// Environment returns the variables for one of the spec's commands in a run,
// reading the dotenv files as they are now, and the Environ that they start from.
func (rt *Runtime) Environment(spec *Spec, c config.Context, t state.Target, run int) ([]string, Environ, error) {
	inherited, err := rt.Environ(spec.Environ)
	if err != nil {
		return nil, inherited, err
	}
	owner := t.Name
	if t.Action != nil {
		owner = t.Action.Owner
	}
	vars := with(inherited.In(rt.Name), config.Var{Name: "PWD", Value: c.Dir},
		config.Var{Name: "KRANZ_SERVICE", Value: owner}, config.Var{Name: "KRANZ_RUN", Value: strconv.Itoa(run)})
	vars, err = environ.Resolve(c.Environment, vars, spec.PortEnv)
	return with(vars, spec.Env...), inherited, err
}

// ProbeTarget returns a probe of the spec's service, ready to be tried.
func (rt *Runtime) ProbeTarget(spec *Spec, p config.Probe, run int) (probe.Target, error) {
	c := spec.Service.Context
	env, _, err := rt.Environment(spec, c, state.ServiceTarget(spec.Service.Name), run)
	return probe.Target{Probe: p, Shell: c.Shell, Dir: c.Dir, Env: env}, err
}

// with sets variables in a copy of an environment.
func with(env []string, vars ...config.Var) []string {
	env = slices.Clone(env)
	for _, v := range vars {
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, v.Name+"=") })
		env = append(env, v.Name+"="+v.Value)
	}
	return env
}

// Mask hides the project's secrets in text.
func (s *Spec) Mask(text string) string { return (&config.Project{Secrets: s.Secrets}).Mask(text) }

// Health is the detail of a run's probes. The monitor alone writes it, after
// attempts that change nothing too, so it is kept apart from the Record.
type Health struct {
	Run       int          `json:"run"`
	Readiness probe.Status `json:"readiness"`
	Liveness  probe.Status `json:"liveness"`
	History   []string     `json:"history,omitempty"`
}

// TargetPath returns a path in a target's directory.
func (rt *Runtime) TargetPath(key string, elem ...string) string {
	return rt.Path(append([]string{"targets", key}, elem...)...)
}

// MetricsPath returns the file that holds a service's samples.
func (rt *Runtime) MetricsPath(key string) string { return rt.TargetPath(key, "metrics") }

// TerminalDir returns where the pseudo-terminal of a service's run is published.
func (rt *Runtime) TerminalDir(key string, run int) string {
	return rt.TargetPath(key, "tty"+strconv.Itoa(run))
}

// TargetBell rings when one target's record changes.
func (rt *Runtime) TargetBell(key string) Bell { return Bell(rt.TargetPath(key, "bell")) }

// Keys lists the targets that have a directory.
func (rt *Runtime) Keys() []string { return names(rt.Path("targets")) }

// Prepare makes a target's directory.
func (rt *Runtime) Prepare(key string) error {
	// Not MkdirAll, which would bring back a runtime that has been removed.
	if err := os.Mkdir(rt.TargetPath(key), 0o700); err != nil && !os.IsExist(err) {
		return err
	}
	return nil
}

// MarkLaunching says that a run's process is still its launcher, until done is
// called just before execve. A launcher killed meanwhile is not a command that died.
func (rt *Runtime) MarkLaunching(key string) (done func(), err error) {
	path := rt.TargetPath(key, "launching")
	return func() { _ = syscall.Unlink(path) }, os.WriteFile(path, nil, 0o600)
}

// Launching reports whether MarkLaunching is in force.
func (rt *Runtime) Launching(key string) bool { return exists(rt.TargetPath(key, "launching")) }

// Spec reads a target's spec.
func (rt *Runtime) Spec(key string) (*Spec, error) {
	s := &Spec{}
	return s, readJSON(rt.TargetPath(key, "spec.json"), s)
}

// SaveSpec replaces a target's spec. Its record must be locked.
func (rt *Runtime) SaveSpec(key string, s *Spec) error {
	return writeJSON(rt.TargetPath(key, "spec.json"), s)
}

// Health reads the detail of a run's probes, which is empty before the first attempt.
func (rt *Runtime) Health(key string, run int) Health {
	var h Health
	if readJSON(rt.TargetPath(key, "health.json"), &h) != nil || h.Run != run {
		return Health{Run: run}
	}
	return h
}

// SaveHealth replaces the detail of a run's probes.
func (rt *Runtime) SaveHealth(key string, h Health) error {
	return writeJSON(rt.TargetPath(key, "health.json"), h)
}

// Stdin opens an input that stays open and silent: asset watchers quit at end of file.
func (rt *Runtime) Stdin(key string) (*os.File, error) {
	path := rt.TargetPath(key, "stdin")
	if err := syscall.Mkfifo(path, 0o600); err != nil && !os.IsExist(err) {
		return nil, err
	}
	// Not os.OpenFile, which would make it non-blocking for the service too.
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 1) // the least that counts against the user's quota
	return os.NewFile(uintptr(fd), path), nil
}
