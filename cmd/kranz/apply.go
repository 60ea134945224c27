package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// apply carries out a request, asking for approval if it needs some and a person is there.
func (a *app) apply(ctx context.Context, p *units.Project, request plan.Request) (outcome *units.Outcome, err error) {
	work := func(ctx context.Context, controls units.Controls) error {
		if request.Verb == plan.RunAction {
			controls.Terminal = a.lendTerminal()
		}
		outcome, err = p.Apply(ctx, request, controls)
		return err
	}
	err = a.approving(func(confirmed bool) error {
		request.Confirmed = request.Confirmed || confirmed
		if request.Verb == plan.Stop {
			return a.stopping(ctx, work)
		}
		progress := a.showProgress(record.UntilStopped)
		defer progress.end()
		return work(ctx, units.Controls{Progress: progress.ifShown()})
	})
	return outcome, err
}

// approving calls try. If that lacks an approval which a person is there to give, it shows what was refused, asks, and tries again.
func (a *app) approving(try func(confirmed bool) error) error {
	err := try(a.confirmed)
	if a.confirmed || !a.canAsk() || !units.HasCode(err, fault.ConfirmationRequired) {
		return err
	}
	refusal := units.Explain(err)
	a.err.line("%s %s", a.err.paint(yellow, "Kranz:"), sentence(refusal.Message))
	if preview := refusal.Details.Plan.CommandPreview; preview != "" {
		a.err.line("  %s", a.err.paint(dim, "$ "+plainLines(preview)))
	}
	if err := a.goAhead("Go ahead?"); err != nil {
		return err
	}
	return try(true)
}

// withConfirm gives a command that applies a request the --confirm flag.
func (a *app) withConfirm(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.confirmed, "confirm", false, "approve what the configuration marks with confirm")
	return cmd
}

func (a *app) addLockWaitFlag(cmd *cobra.Command) {
	cmd.Flags().Var(durationValue(&a.wait), "wait", "wait at most `DURATION` for another kranz that holds a lock (default 30s)")
}

func (a *app) addReadyWaitFlags(cmd *cobra.Command) {
	cmd.Flags().Var(durationValue(&a.wait), "wait", "wait at most `DURATION` for readiness (default 2m) or for a lock")
	cmd.Flags().BoolVar(&a.noWait, "no-wait", false, "return once systemd has the plan")
}

// awaitReady waits for what a request has started, unless --no-wait was given, and returns where that is reached.
func (a *app) awaitReady(ctx context.Context, p *units.Project, outcome *units.Outcome) ([]report.ServiceAddress, error) {
	if a.noWait || outcome.Plan.Verb == plan.Stop {
		return nil, nil
	}
	defer a.tellFindings(ctx, p)()
	progress := a.showProgress(record.UntilReady)
	defer progress.end()
	services, err := p.AwaitReady(ctx, outcome, units.WaitOptions{Timeout: a.wait, Progress: progress.ifShown()})
	return report.Addresses(services), err
}
