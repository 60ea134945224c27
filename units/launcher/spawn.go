package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"kranz/translate"
	"kranz/units/live"
	"kranz/units/probe"
	"kranz/units/state"
	"kranz/units/stream"
	"kranz/units/terminal"
	"kranz/units/usage"
)

// spawn opens the run and becomes the service.
func (l *launcher) spawn(ctx context.Context, foreign []uint64) error {
	reserved, err := l.update(func(r *live.Record) error {
		r.Request.Waiting = ""
		return l.rt.Reserve(r)
	})
	if err != nil {
		return err
	}
	run := reserved.Request.Run
	p, err := prepare(ctx, l.rt, l.spec, l.service.Lifecycle.Start, reserved.Target, run)
	if err != nil {
		return err
	}
	if err := l.attachInput(ctx, p, run); err != nil {
		return err
	}
	cgroup, err := usage.OwnCgroup()
	if err != nil {
		return err
	}
	if p.launched, err = l.rt.MarkLaunching(l.key); err != nil {
		return err
	}
	if _, err = l.update(func(r *live.Record) error {
		if err := l.rt.Begin(r); err != nil {
			return err
		}
		r.Run.PID, r.Cgroup, r.Foreign = os.Getpid(), cgroup, foreign
		r.SetReady(live.ReadyOnceRunning(l.service) && !r.Detached)
		l.rt.Note(l.key, run, startNote(r))
		return nil
	}); err != nil {
		return err
	}
	return p.become()
}

func startNote(r *live.Record) string {
	note := fmt.Sprintf("started run %d, pid %d", r.Run.Number, r.Run.PID)
	switch r.Run.StartReason {
	case state.Automatic:
		note += fmt.Sprintf(", automatic restart %d", r.Restarts)
	case state.External:
		note += ", by systemctl"
	case state.FileChanged:
		note += ", because " + r.Run.Trigger + " changed"
	case state.Demanded:
		note += ", on demand"
	}
	return note
}

// attachInput gives a process service its silent input, or its terminal.
func (l *launcher) attachInput(ctx context.Context, p *process, run int) (err error) {
	switch {
	case l.record.Detached:
		return nil
	case !l.service.TTY:
		p.stdin, err = l.rt.Stdin(l.key)
		return err
	}
	conn, err := l.project.Systemd(ctx)
	if err != nil {
		return err
	}
	unit := translate.Terminal(l.rt.Site(), l.service.Name, run)
	job, err := conn.Create(ctx, unit)
	if err != nil {
		job, err = conn.Start(ctx, unit.Name) // a launcher that was killed got this far
	}
	if err == nil {
		_, err = job.Wait(ctx)
	}
	if err != nil {
		return err
	}
	tty, err := terminal.Acquire(l.rt.TerminalDir(l.key, run))
	if err != nil {
		return fmt.Errorf("cannot open its terminal: %w", err)
	}
	p.stdin, p.stdout, p.stderr = tty, tty, tty
	if !slices.ContainsFunc(p.env, func(v string) bool { return strings.HasPrefix(v, "TERM=") && v != "TERM=dumb" }) {
		p.env = append(slices.DeleteFunc(p.env, func(v string) bool { return v == "TERM=dumb" }), "TERM=xterm-256color")
	}
	return nil
}

// alreadyUp asks a detached service's status command and, if its resource
// exists, opens the run without running the start command.
func (l *launcher) alreadyUp(ctx context.Context) (bool, error) {
	status := l.service.Lifecycle.Status
	if status == nil {
		return false, nil
	}
	target, err := l.rt.ProbeTarget(l.spec, status.Probe, l.record.RunNumber())
	if err != nil || probe.Judge(*status, target.Try(ctx)) != probe.Up {
		return false, err
	}
	_, err = l.update(func(r *live.Record) error { return l.rt.Adopt(r, l.service, "was up already") })
	return true, errors.Join(err, notifyReady())
}

// Terminal holds the pseudo-terminal of the run that a service is beginning or in.
func Terminal(ctx context.Context, rt *live.Runtime, key string) error {
	r := rt.Record(key)
	run := r.RunNumber()
	if r.Request != nil {
		run = r.Request.Run
	}
	stdout, stderr, err := stream.Open(rt.StreamDir(key, run))
	if err != nil {
		return err
	}
	_ = stderr.Close() // a terminal has one output
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		_ = rt.TargetBell(key).Await(ctx, func() (bool, time.Duration, error) { // any end of the wait ends the terminal
			r := rt.Record(key)
			current := r.Request != nil && r.Request.Run == run || r.InRun(run)
			return !current, 0, nil
		})
	}()
	dir := rt.TerminalDir(key, run)
	return errors.Join(terminal.Serve(ctx, dir, stdout), os.RemoveAll(dir))
}
