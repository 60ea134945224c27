package units

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/terminal"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// Debug is a session of `kranz debug`. While it lasts, each start of its service is
// by config.Service.ForDebugging. If its process dies, the monitor ends it.
type Debug struct {
	Service string
	// Start is for the caller to apply. It restarts the service alone or, if that is down, starts it with what it needs.
	Start plan.Request

	project *Project
	engine  *engine.Engine
	hold    *live.DebugHold
	// shown is the number of the last run that Join has shown, or that came before the session.
	shown int
}

// BeginDebug begins a session, and creates the runtime if there is none. Words, if any, replace the
// service's command, and are read as those of an ad hoc service. The caller must call End.
func (p *Project) BeginDebug(ctx context.Context, name string, words []string) (*Debug, error) {
	if err := p.PrepareWorktree(); err != nil {
		return nil, err
	}
	s, err := p.Service(ctx, name)
	if err != nil {
		return nil, err
	}
	if s.Definition.IsTask() || s.Definition.Supervision == config.Detached {
		return nil, fault.New(fault.ServiceUnavailable, "%s cannot be debugged: its command is meant to end", s.Name).
			WithHint("`kranz exec %s -- COMMAND` runs one on this terminal, in its environment.", config.QuoteWords([]string{s.Name}))
	}
	e, _, err := p.ensure(ctx)
	if err != nil {
		return nil, err
	}
	hold := e.HoldDebug(translate.ServiceKey(s.Name))
	if hold == nil {
		return nil, fault.New(fault.ServiceUnavailable, "%s is being debugged already", s.Name).
			WithHint("`kranz connect %s` joins its terminal too.", config.QuoteWords([]string{s.Name}))
	}
	r := e.Record(hold.Key)
	d := &Debug{Service: s.Name, project: p, engine: e, hold: hold, shown: r.RunNumber()}
	d.Start = plan.Request{Verb: plan.Start, Selectors: []string{s.Name}}
	if r.Active() {
		d.Start.Verb = plan.Restart
		d.Start.NoDeps = r.Phase() != record.PhaseWaiting
	}
	return d, hold.Begin(load.ShellText(words))
}

// Join joins a terminal to the service's, through any restarts, until the user presses Ctrl+] or the service ends.
// Started is the outcome of Start.
func (d *Debug) Join(ctx context.Context, started *Outcome, t Terminal) error {
	for {
		r := d.engine.Record(d.hold.Key)
		isNew := r.Rules.Debugged && r.RunNumber() > d.shown
		switch {
		case r.Cause().Blocks(), isNew && r.State == record.Failed:
			_, err := d.project.AwaitReady(ctx, started, WaitOptions{})
			return err // it has the reason and the last lines
		case isNew && r.State == record.Running:
			err := terminal.Connect(ctx, d.engine.TerminalDir(d.hold.Key, r.Run.Number), t.In, t.Out)
			if !errors.Is(err, terminal.ErrEnded) {
				return err
			}
			if !errors.Is(err, terminal.ErrMissed) {
				d.shown = r.Run.Number
			}
		case isNew && r.State == record.Exited:
			return d.showMissed(ctx, t)
		case !r.Active() && !r.Coming() && r.RestartOperation == "":
			return nil
		}
		if err := live.Pause(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

// showMissed shows the last lines of a run that ended before it could be joined.
func (d *Debug) showMissed(ctx context.Context, t Terminal) error {
	obs, err := d.project.ObserveRunning(ctx)
	if err != nil {
		return err
	}
	s, err := obs.One(d.Service)
	if err != nil {
		return err
	}
	for _, line := range obs.Logs().Ending(ctx, s, s.Key(), s.Record.RunNumber()).Lines {
		_, err = fmt.Fprintln(t.Out, line)
	}
	return err
}

// End brings the usual definition back. The outcome is nil if that has started nothing.
func (d *Debug) End(ctx context.Context) (*Outcome, error) {
	outcome, err := d.engine.EndDebug(ctx, d.hold)
	if outcome == nil {
		return nil, err
	}
	return &Outcome{Outcome: *outcome, Session: report.NewSession(d.engine.Runtime, outcome.Config), engine: d.engine}, err
}
