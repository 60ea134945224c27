package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"golang.org/x/sys/unix"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/output/stream"
	"kranz/units/record"
)

// process is a user's command, with everything resolved that could fail.
type process struct {
	// Cmd has no Stdin where the unit's own, /dev/null, will do.
	*exec.Cmd
	inherited live.Environ
	// launched, if set, is the last thing called before execve.
	launched func()
}

// prepare resolves a command and attaches it to a run's output.
func prepare(ctx context.Context, rt *live.Runtime, spec *live.Spec, c *config.Command, run int) (*process, error) {
	cmd, inherited, err := command.ForRun(ctx, rt, spec, c, run)
	if err != nil {
		return nil, err
	}
	p := &process{Cmd: cmd, inherited: inherited}
	dir := rt.StreamDir(spec.Definition.Target.Key(), run)
	if err := p.shareSecrets(rt, spec, dir); err != nil {
		return nil, err
	}
	// A FIFO loses its contents at the last close, so something that outlasts the run must hold it first.
	if err := stream.AwaitHeld(ctx, dir); err != nil {
		return nil, err
	}
	p.Stdout, p.Stderr, err = stream.Open(dir)
	return p, err
}

// shareSecrets adds the command's secrets to the runtime's, and has its stream masked by all of those
// unless it asks for raw output. A server may print what its probes send it, so their secrets count too.
func (p *process) shareSecrets(rt *live.Runtime, spec *live.Spec, streamDir string) error {
	raw := spec.RawOutput
	var probes []*config.Probe
	if s := spec.Service; s != nil {
		raw = s.RawOutput
		probes = append(probes, s.Readiness, s.Liveness)
	}
	if err := rt.AddSecrets(spec, p.Env, p.Args, probes...); err != nil || raw {
		return err
	}
	return stream.ShareSecrets(rt.Dir, streamDir)
}

// begin records that this process is a run's main one, and becomes its command.
func (p *process) begin(ctx context.Context, rt *live.Runtime, key string, event record.CommandBegan) (err error) {
	event.PID = os.Getpid()
	event.Cgroup, err = proc.OwnCgroup()
	if err != nil {
		return err
	}
	p.launched, err = rt.MarkLaunching(key)
	if err != nil {
		return err
	}
	r, err := rt.Fire(ctx, key, event)
	if err != nil {
		return err
	}
	if r.State != record.Running || r.Run.PID != event.PID {
		return errWithdrawn
	}
	return p.become()
}

// become replaces this process with the command, and so returns only an error.
func (p *process) become() error {
	if err := os.Chdir(p.Dir); err != nil {
		return err
	}
	for fd, standard := range []any{p.Stdin, p.Stdout, p.Stderr} {
		if file, ok := standard.(*os.File); ok {
			if err := unix.Dup3(int(file.Fd()), fd, 0); err != nil {
				return err
			}
		}
	}
	if err := errors.Join(notifyReady(), p.limitFiles()); err != nil {
		return err
	}
	ours := syscall.Umask(p.inherited.Umask)
	if p.launched != nil {
		p.launched()
	}
	err := syscall.Exec(p.Path, p.Args, p.Env)
	syscall.Umask(ours)
	return fmt.Errorf("cannot execute %s: %w", p.Path, err)
}

// limitFiles gives this process, and so the command, the caller's limit on open files.
func (p *process) limitFiles() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	limit.Cur = min(p.inherited.OpenFiles, limit.Max)
	return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
}

func notifyReady() error {
	_, err := daemon.SdNotify(false, daemon.SdNotifyReady)
	return err
}
