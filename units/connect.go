package units

import (
	"context"
	"errors"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/linux/terminal"
)

// Connect joins a terminal to that of a service with `tty: true`, until the
// user presses Ctrl+] or the run ends. It reports whether the run did.
func (p *Project) Connect(ctx context.Context, name string, t Terminal) (ended bool, err error) {
	obs, err := p.ObserveRunning(ctx)
	if err != nil {
		return false, err
	}
	s, err := obs.One(name)
	switch {
	case err != nil:
		return false, err
	case !s.InForce.TTY:
		return false, fault.New(fault.ServiceUnavailable, "%s has no terminal", s.Name()).
			WithHint("`kranz debug %s` restarts it on one, and `tty: true` always gives it one.", config.QuoteWords([]string{s.Name()}))
	case !s.Record.Live():
		return false, fault.New(fault.ServiceUnavailable, "%s is not running", s.Name()).WithHint("%v", obs.NextStep(s, s))
	}
	err = terminal.Connect(ctx, obs.Runtime.TerminalDir(s.Key(), s.Record.Run.Number), t.In, t.Out)
	if errors.Is(err, terminal.ErrEnded) {
		return true, nil
	}
	return false, err
}
