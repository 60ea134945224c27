package main

import (
	"context"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/plan"
	"kranz/units/record"
)

// apply carries out a request, asking for approval if it needs some and a person is there.
func (a *app) apply(ctx context.Context, p *units.Project, request plan.Request) (outcome *units.Outcome, err error) {
	work := func(ctx context.Context, report func([]units.Service), kill <-chan struct{}) error {
		controls := units.Controls{Progress: report, Kill: kill}
		if request.Verb == plan.RunAction {
			controls.Terminal = a.lendTerminal()
		}
		outcome, err = p.Apply(ctx, request, controls)
		return err
	}
	if request.Verb == plan.Stop {
		err = a.stopping(ctx, work)
	} else {
		err = a.withProgress(record.UntilStopped, func(report func([]units.Service)) error { return work(ctx, report, nil) })
	}
	if request.Confirmed || !a.mayAskAbout(err) {
		return outcome, err
	}
	if err := a.askAbout(err); err != nil {
		return nil, err
	}
	request.Confirmed = true
	return a.apply(ctx, p, request)
}

// mayAskAbout reports whether an error is a lack of approval that a person is there to give.
func (a *app) mayAskAbout(err error) bool {
	return units.HasCode(err, fault.ConfirmationRequired) && a.canAsk()
}

// askAbout shows what was refused, and fails unless the person approves it.
func (a *app) askAbout(refused error) error {
	refusal := units.Explain(refused)
	a.err.line("%s %s", a.err.paint(yellow, "Kranz:"), sentence(refusal.Message))
	if preview := refusal.Details.Plan.CommandPreview; preview != "" {
		a.err.line("  %s", a.err.paint(dim, "$ "+plainLines(preview)))
	}
	return a.goAhead("Go ahead?")
}
