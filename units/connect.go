package units

import (
	"context"
	"errors"

	"kranz/units/terminal"
)

// Connect joins a terminal to that of a service with `tty: true`, until the
// user presses Ctrl+] or the run ends. It reports whether the run did.
func (p *Project) Connect(ctx context.Context, name string, t Terminal) (ended bool, err error) {
	sc, err := p.lookRunning(ctx)
	if err != nil {
		return false, err
	}
	s, err := sc.one(name)
	switch {
	case err != nil:
		return false, err
	case !s.inForce.TTY:
		return false, Errorf("service_unavailable", "%s has no terminal", s.name()).WithHint("Give it `tty: true` and restart it.")
	case !s.rec.Live():
		return false, Errorf("service_unavailable", "%s is not running", s.name()).WithHint("%s", hint(s, s))
	}
	err = terminal.Connect(ctx, sc.rt.TerminalDir(s.key(), s.rec.Run.Number), t.In, t.Out)
	if errors.Is(err, terminal.ErrEnded) {
		return true, nil
	}
	return false, err
}
