package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"kranz/translate"
	"kranz/translate/compose"
	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/container"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// A container's unit has a main process like any other: a shell that reads a connection, which the
// engine closes when the container ends. So systemd restarts and stops it, with no process of kranz's alive.

// waitScript reads its input to the end, and then becomes its arguments.
const waitScript = `while read -r _; do :; done; exec "$@"`

func waitCommand(rt *live.Runtime, key string) []string {
	return []string{"/bin/sh", "-c", waitScript, "container", rt.Path(translate.Binary), "internal", string(translate.RoleContainer), rt.Dir, key}
}

// startCommand returns what a service's unit becomes.
func (l *launcher) startCommand() *config.Command {
	if l.service.Compose == nil {
		return l.service.Lifecycle.Start
	}
	return &config.Command{Context: l.service.Context, Argv: waitCommand(l.Runtime, l.key)}
}

// stopOrphan keeps a service from having two containers on the same data.
func (l *launcher) stopOrphan(ctx context.Context) error {
	all, _ := l.Checkout().Containers() // unreadable history is no history
	if _, noted := all.Started[l.service.Name]; !noted {
		return nil
	}
	var said fault.Warnings
	// An engine that cannot be asked runs nothing new either, and the start then says so.
	if container.StopOrphan(ctx, l.Checkout(), l.service.Name, said.Add) != nil {
		return nil
	}
	l.notes = said.Take()
	return l.ForgetContainer(l.key, l.service.Name)
}

// startContainer creates and starts the service's container, and gives p the connection to wait on.
func (l *launcher) startContainer(ctx context.Context, p *process, run int) error {
	c, err := l.createContainer(ctx, p, run)
	if err != nil {
		return err
	}
	// From here on the hook ends it, whatever becomes of this process.
	noted := live.Container{Container: history.Container(c), Run: run}
	if err := errors.Join(container.BeginLogs(l.StreamDir(l.key, run)), l.SaveContainer(l.key, l.service.Name, noted)); err != nil {
		return err
	}
	// An engine goes on with a start whose client has left, and the hook would look too early.
	if err := c.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	details, err := c.Inspect(ctx)
	if err != nil {
		return err
	}
	generation, err := c.Generation(ctx, details)
	if err != nil {
		return err
	}
	if err := l.Checkout().UpdateContainers(func(all *history.Containers) { all.Generations[l.service.Name] = generation }); err != nil {
		return err
	}
	noted.Cgroup = details.Cgroup()
	if err := l.SaveContainer(l.key, l.service.Name, noted); err != nil {
		return err
	}
	p.Stdin, err = c.OpenWait(ctx)
	return err
}

func (l *launcher) createContainer(ctx context.Context, p *process, run int) (none container.Container, err error) {
	s := l.service
	engine, err := container.Find(ctx, p.Env, container.LastEngine(l.Checkout()))
	if err != nil {
		return none, err
	}
	name, _ := command.Lookup(p.Env, config.ComposeProjectVariable)
	project := container.Project{Socket: string(engine), Name: name}
	err = l.Checkout().UpdateContainers(func(all *history.Containers) {
		if noted := history.ComposeProject(project); !slices.Contains(all.Projects, noted) {
			all.Projects = append(all.Projects, noted)
		}
	})
	if err != nil {
		return none, err
	}

	var ports []compose.Publish
	for i, port := range s.Ports {
		ports = append(ports, compose.Publish{Host: port.Number, Target: s.Compose.Targets[i]})
	}
	files := compose.Project{Dir: p.Dir, Files: s.Compose.Files, Env: engine.ComposeEnv(p.Env)}
	definition, err := files.Define(ctx, s.Compose.Service, ports)
	if err != nil {
		return none, err
	}
	if err := l.AddSecrets(l.spec, definition.Environment, nil); err != nil {
		return none, err
	}
	// Two at once would both create the project's network, or build the same image.
	waiting := func(*proc.HeldError) {
		l.Note(l.key, run, "waits while Compose pulls, builds or makes another container")
	}
	lock, err := proc.Locker{Waiting: waiting}.Lock(ctx, l.Path("compose.lock"))
	if err != nil {
		return none, err
	}
	defer func() { _ = lock.Close() }()
	if err := definition.Create(ctx, p.Stdout); err != nil {
		return none, err
	}
	return project.Container(ctx, s.Compose.Service)
}

// restartGap is how long a container may be down in the course of a `docker restart`.
const restartGap = 500 * time.Millisecond

// ContainerEnded is what a container's main process becomes when its wait is over. It returns the
// container's exit code, or waits again if somebody has had the engine restart it.
func ContainerEnded(ctx context.Context, rt *live.Runtime, key string) (code int, err error) {
	noted := rt.Container(key)
	if noted == nil {
		return 0, errors.New("the runtime has lost the name of the container")
	}
	c := container.Container(noted.Container)
	details, err := c.Inspect(ctx)
	if r := rt.Record(key); err == nil && !details.State.Running && r.State == record.Running && !r.Rules.MeantToEnd {
		time.Sleep(restartGap)
		details, err = c.Inspect(ctx)
	}
	switch {
	case container.IsGone(err):
		return 0, fmt.Errorf("the container %s was removed", c.Name)
	case err != nil:
		return 0, err
	case details.State.Running:
		return 0, waitAgain(ctx, c, waitCommand(rt, key))
	case details.State.OOMKilled && details.State.ExitCode != 0:
		err = rt.MarkOutOfMemory(key)
	}
	return details.State.ExitCode, err
}

func waitAgain(ctx context.Context, c container.Container, argv []string) error {
	wait, err := c.OpenWait(ctx)
	if err != nil {
		return err
	}
	if err := unix.Dup3(int(wait.Fd()), 0, 0); err != nil {
		return err
	}
	return syscall.Exec(argv[0], argv, os.Environ())
}

// stopContainer is Shutdown for a container. The main process then ends by itself, with its exit code.
func stopContainer(ctx context.Context, rt *live.Runtime, key string, timeout time.Duration, others *proc.Members) error {
	noted := rt.Container(key)
	if noted == nil {
		return nil
	}
	began := time.Now()
	if err := container.Container(noted.Container).Stop(ctx, timeout); err != nil {
		return err
	}
	proc.Await(ctx, others, translate.ContainerStopMargin/2)
	if details, err := container.Container(noted.Container).Inspect(ctx); err == nil && time.Since(began) >= timeout && details.State.ExitCode == 128+int(syscall.SIGKILL) {
		return rt.MarkKilled(key, record.KilledAtTimeout)
	}
	return nil
}

// finishContainer ends the container of a run that is over, if it has one, and copies the last of its output.
func finishContainer(ctx context.Context, rt *live.Runtime, key string) error {
	noted := rt.Container(key)
	spec, err := rt.Spec(key)
	if noted == nil || err != nil {
		return nil
	}
	c := container.Container(noted.Container)
	note := func(format string, args ...any) { rt.Note(key, noted.Run, spec.Mask(fmt.Sprintf(format, args...))) }
	// The hook has the service's timeout too, and must be left time to write down the end.
	grace := spec.Service.Shutdown.Timeout / 2
	if rt.MarkedKilled(key) {
		grace = 0
	}
	ctx, cancel := context.WithTimeout(ctx, spec.Service.Shutdown.Timeout+translate.ContainerStopMargin/2)
	defer cancel()
	running, err := c.Running(ctx)
	if running {
		err = c.Stop(ctx, grace)
	}
	switch {
	case err != nil:
		note("its container %s may still be running: %v", c.Name, err)
		return os.Remove(rt.TargetPath(key, live.ContainerFile)) // the lasting state keeps its name
	case spec.Service.Compose != nil:
		if err := c.FinishLogs(ctx, rt.StreamDir(key, noted.Run)); err != nil && !errors.Is(err, os.ErrNotExist) {
			note("the last of its container's output may be missing: %v", err)
		}
	case running:
		note("stopped the container %s, which had outlived the command", c.Name)
	}
	return rt.ForgetContainer(key, spec.Service.Name)
}
