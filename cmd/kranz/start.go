package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/report"
)

func (a *app) startCommand() *cobra.Command {
	return a.operationCommand(plan.Start, "leave out dependencies, and do not wait for them", &cobra.Command{
		Use:   "start SELECTOR...",
		Short: "Start services and what they depend on",
		Long: `Start services and what they depend on, and wait until they are ready. What
already runs is left alone. A selector is a service's name or a tag.`,
		Example: "  kranz start api\n  kranz start backend --wait 5m",
	})
}

func (a *app) stopCommand() *cobra.Command {
	return a.operationCommand(plan.Stop, "leave dependents running", &cobra.Command{
		Use:     "stop SELECTOR...",
		Short:   "Stop services and what depends on them",
		Example: "  kranz stop worker\n  kranz stop db --no-deps",
	})
}

func (a *app) restartCommand() *cobra.Command {
	return a.operationCommand(plan.Restart, "leave dependents running", &cobra.Command{
		Use:   "restart SELECTOR...",
		Short: "Restart services and what depends on them",
		Long: `Restart services and their running dependents, and wait until they are ready.
Edits to the configuration take effect. A stopped service is started.`,
		Example: "  kranz restart api\n  kranz restart db --no-deps\n  kranz restart --all",
	})
}

// operated is the result of start, stop, restart and run.
type operated struct {
	Command   string                  `json:"command"`
	Services  []string                `json:"services"`
	Killed    []string                `json:"killed,omitempty"`
	Addresses []report.ServiceAddress `json:"addresses,omitempty"`
}

func (a *app) operationCommand(operation plan.Verb, noDeps string, cmd *cobra.Command) *cobra.Command {
	request := plan.Request{Verb: operation}
	cmd.Flags().BoolVar(&request.NoDeps, "no-deps", false, noDeps)
	if operation != plan.Stop {
		a.addReadyWaitFlags(cmd)
	} else {
		a.addLockWaitFlag(cmd)
	}
	var all bool
	if operation == plan.Restart {
		cmd.Flags().BoolVar(&all, "all", false, "restart all that runs; a finished task does not run again")
	}
	cmd.PreRunE = func(_ *cobra.Command, selectors []string) error { return withoutSelectors("--all", all, selectors) }
	cmd.RunE = a.onProject(func(ctx context.Context, p *units.Project, selectors []string) (err error) {
		request.Selectors = selectors
		if all {
			if request.Selectors, err = p.Restartable(ctx); err != nil {
				return err
			}
		}
		outcome, err := a.apply(ctx, p, request)
		if err != nil {
			return err
		}
		return a.awaitAndShow(ctx, p, outcome, string(operation))
	})
	return a.withConfirm(cmd)
}

func (a *app) awaitAndShow(ctx context.Context, p *units.Project, outcome *units.Outcome, command string) error {
	addresses, err := a.awaitReady(ctx, p, outcome)
	if err != nil {
		return err
	}
	result := operated{command, lists.OrEmpty(outcome.Plan.Targets), outcome.Killed, addresses}
	return a.showOutcome(ctx, p, outcome, result, func() { a.printTouched(outcome, addresses) })
}

// showOutcome is show for a command that may have left services in the background.
// A warning about lingering goes into the envelope, and a question follows the text.
func (a *app) showOutcome(ctx context.Context, p *units.Project, outcome *units.Outcome, data any, text func()) error {
	if !a.json {
		text()
	}
	if outcome.Created || len(outcome.Started) > 0 {
		a.offerLinger(ctx, p)
	}
	return a.show(data, func() {})
}

// printTouched says what an operation changed, which is still under way if it was not waited for, and where that is reached.
func (a *app) printTouched(outcome *units.Outcome, addresses []report.ServiceAddress) {
	out := a.out
	say := func(verb string, names []string) {
		if len(names) > 0 {
			out.line("%s %s.", verb, joined(names))
		}
	}
	restarted, started := "Restarted", "Started"
	if a.noWait {
		restarted, started = "Restarting", "Starting"
	}
	printChanges(out, outcome.Plan.Changes)
	say("Stopped", lists.Without(outcome.Stopped, slices.Concat(outcome.Started, outcome.Killed)))
	say("Killed", lists.Without(outcome.Killed, outcome.Started))
	say(restarted, lists.Filter(outcome.Started, func(name string) bool { return slices.Contains(outcome.Stopped, name) }))
	say(started, lists.Without(outcome.Started, outcome.Stopped))
	say("Ready to start on demand:", outcome.OnDemandOpened)
	switch {
	case len(outcome.Started)+len(outcome.Stopped)+len(outcome.OnDemandOpened) > 0:
	case outcome.Plan.Verb == plan.Stop:
		out.line("Nothing to stop.")
	default:
		out.line("Nothing to start.")
	}
	printGrid(out, lists.Map(addresses, func(at report.ServiceAddress) []string { return []string{"", plain(at.Service), plain(at.String())} }))
}

// printChanges says why services are restarted. Those with the same reason share a line.
func printChanges(out *stream, changes []plan.Change) {
	var reasons []string
	services := map[string][]string{}
	for _, c := range changes {
		if services[c.Reason] == nil {
			reasons = append(reasons, c.Reason)
		}
		services[c.Reason] = append(services[c.Reason], c.Service)
	}
	for _, reason := range reasons {
		out.line("%s: %s.", joined(services[reason]), plain(reason))
	}
}
