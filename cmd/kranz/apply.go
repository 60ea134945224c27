package main

import (
	"context"

	"kranz/units"
	"kranz/units/fault"
)

// apply carries out a request, asking for approval if it needs some and a person is there.
func (a *app) apply(ctx context.Context, p *units.Project, request units.Request) (outcome *units.Outcome, err error) {
	work := func(ctx context.Context, report func([]units.Service), kill <-chan struct{}) error {
		request.Progress = report
		request.Kill = kill
		outcome, err = p.Apply(ctx, request)
		return err
	}
	if request.Verb == units.Stop {
		err = a.stopping(ctx, work)
	} else {
		err = a.waiting(units.UntilStopped, func(report func([]units.Service)) error { return work(ctx, report, nil) })
	}
	if request.Confirmed || !a.canAsk() || !units.HasCode(err, fault.ConfirmationRequired) {
		return outcome, err
	}
	refusal := units.Explain(err)
	a.err.line("%s %s", a.err.paint(yellow, "Kranz:"), sentence(refusal.Message))
	if preview := refusal.Details.Plan.CommandPreview; preview != "" {
		a.err.line("  %s", a.err.paint(dim, "$ "+plainLines(preview)))
	}
	if err := a.goAhead("Go ahead?"); err != nil {
		return nil, err
	}
	request.Confirmed = true
	return a.apply(ctx, p, request)
}
