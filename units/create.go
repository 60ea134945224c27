package units

import (
	"context"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/doctor"
	"kranz/units/engine"
	"kranz/units/report"
)

// Create gives the checkout a runtime with nothing running in it, unless it has one.
func (p *Project) Create(ctx context.Context) (session *report.Session, created bool, err error) {
	e, created, err := p.ensure(ctx)
	if err != nil {
		return nil, false, err
	}
	session, err = report.SessionOf(e)
	return session, created, err
}

// usable reports whether there is a runtime, and one that is not on its way down. That of
// a removed worktree is about to be, and must not be joined by a new worktree in its place.
func usable(e *engine.Engine, units engine.Units) bool {
	return e != nil && !e.Closing() && !units.Ending(translate.Slice(e.Name)) && !e.Worktree.Removed()
}

// ensure returns the live runtime, creating it if there is none or the last one is ending.
// A new one has the given ad hoc services from the start.
func (p *Project) ensure(ctx context.Context, adHoc ...config.AdHoc) (e *engine.Engine, created bool, err error) {
	for {
		e, units, err := p.Find(ctx)
		switch {
		case err != nil:
			return nil, false, err
		case usable(e, units):
			return e, false, nil
		case e != nil:
			// A down is under way, or was abandoned. Another joins the one and finishes the other.
			err = p.Down(ctx, DownOptions{})
		default:
			e, err = p.CreateRuntime(ctx, adHoc)
			if e != nil {
				doctor.WarnOfHost(p.Checkout, e.Manager)
				return e, true, nil
			}
		}
		if err != nil {
			return nil, false, err
		}
	}
}
