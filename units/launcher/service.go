package launcher

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/linux/place"
	"kranz/units/linux/terminal"
	"kranz/units/live"
	"kranz/units/output/stream"
	"kranz/units/probe"
	"kranz/units/record"
)

// execService opens the run, and replaces this process with the service's command.
func (l *launcher) execService(ctx context.Context) error {
	r, err := l.advance(ctx, record.GatesPassed{Fingerprint: command.RefreshVariables(l.Runtime, l.spec)})
	if err != nil {
		return err
	}
	if err := l.PrepareRun(l.spec); err != nil {
		return err
	}
	run := r.Request.Run
	p, err := prepare(ctx, l.Runtime, l.spec, l.startCommand(), run)
	if err != nil {
		return err
	}
	for _, note := range l.notes {
		l.Note(l.key, run, note.String())
	}
	if l.service.Compose != nil {
		err = l.startContainer(ctx, p, run)
	} else {
		err = l.attachInput(ctx, p, run)
	}
	if err != nil {
		return err
	}
	return p.begin(ctx, l.Runtime, l.key, record.CommandBegan{Run: run, GivenPort: givenPort(p.Env), DirIdentity: string(place.Identify(p.Dir))})
}

// hasNullInput reports whether a process service reads /dev/null: it asks for that, or it counts
// as a task only because another waits for its end, which an open input could hold up.
func hasNullInput(s *config.Service) bool {
	return s.NullStdin || s.IsTask() && !s.Task && !s.TTY
}

// attachInput gives a process service its terminal, or else an input that stays open and empty.
func (l *launcher) attachInput(ctx context.Context, p *process, run int) (err error) {
	switch {
	case l.record.Rules.Detached, hasNullInput(l.service):
		return nil
	case !l.service.TTY:
		p.Stdin, err = l.Stdin(l.key)
		return err
	}
	job, err := l.CreateOrJoin(ctx, translate.Terminal(l.Site(), l.service.Name, run)) // a launcher that was killed may have got this far
	if err == nil {
		_, err = job.Wait(ctx)
	}
	if err != nil {
		return err
	}
	tty, err := terminal.Acquire(l.TerminalDir(l.key, run))
	if err != nil {
		return fmt.Errorf("cannot open its terminal: %w", err)
	}
	p.Stdin = tty
	p.Stdout = tty
	p.Stderr = tty
	p.Env = withTerminalType(p.Env)
	return nil
}

// withTerminalType gives a service on a pseudo-terminal a TERM, if whoever started the runtime had no real one.
func withTerminalType(env []string) []string {
	if term, set := command.Lookup(env, "TERM"); set && term != "dumb" {
		return env
	}
	return command.With(env, "TERM", "xterm-256color")
}

// alreadyUp asks a detached service's status command and, if its resource
// exists, opens the run without running the start command.
func (l *launcher) alreadyUp(ctx context.Context) (bool, error) {
	status := l.service.Lifecycle.Status
	if status == nil {
		return false, nil
	}
	target, err := command.ProbeTarget(l.Runtime, l.spec, status.Probe, l.record.RunNumber())
	if err != nil || probe.Judge(*status, target.Try(ctx)) != record.AnswerUp {
		return false, err
	}
	r, err := l.Fire(ctx, l.key, record.ResourceFound{})
	if err == nil && !r.HasResource() {
		return false, errWithdrawn
	}
	return true, errors.Join(err, notifyReady())
}

// Terminal holds the pseudo-terminal of the run that a service is beginning or in.
func Terminal(ctx context.Context, rt *live.Runtime, key string) error {
	r := rt.Record(key)
	run := r.RunNumber()
	if r.Pending() {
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
		_ = rt.AwaitRecord(ctx, key, func() (bool, time.Duration, error) { // any end of the wait ends the terminal
			r := rt.Record(key)
			current := r.Pending() && r.Request.Run == run || r.InRun(run)
			return !current, 0, nil
		})
	}()
	dir := rt.TerminalDir(key, run)
	return errors.Join(terminal.Serve(ctx, dir, stdout), os.RemoveAll(dir))
}
