package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/fault"
)

// takenDown is the result of down. Runtime and ID are empty if there was none.
type takenDown struct {
	Command string `json:"command"`
	Runtime string `json:"runtime"`
	ID      string `json:"id"`
	Forced  bool   `json:"forced"`
}

func (a *app) downCommand() *cobra.Command {
	result := takenDown{Command: "down"}
	var all bool
	cmd := &cobra.Command{
		Use:     "down",
		Short:   "Stop the project",
		Long:    "Stop every service, dependents first, and end the runtime. Logs and runs are kept.",
		Example: "  kranz down\n  kranz down -p shop   # from any directory\n  kranz down --all     # every runtime of yours",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fault.New(fault.InvalidArguments, "down stops everything and takes no selectors").
					WithHint("`kranz stop %s` stops only that.", config.QuoteWords(args))
			}
			return cmp.Or(exclusive(cmd, "all", "project"), exclusive(cmd, "all", "config"), exclusive(cmd, "all", "directory"))
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if all {
				return a.downAll(ctx, result.Forced)
			}
			p, err := a.open(ctx)
			// A forced down must not depend on another build's copy, which may hang or be gone.
			if _, other := errors.AsType[*checkout.OtherBuild](err); err != nil && (!other || !result.Forced) {
				return err
			}
			session, unreadable := p.Session(ctx) // a runtime that cannot be described can still be taken down
			if err := a.stopping(ctx, func(ctx context.Context, report func([]units.Service), kill <-chan struct{}) error {
				return p.Down(ctx, units.DownOptions{Force: result.Forced, Progress: report, Kill: kill})
			}); err != nil {
				return err
			}
			switch {
			case unreadable != nil:
				return a.say(result, "The runtime is down.")
			case session == nil:
				return a.say(result, "Nothing is running.")
			}
			result.Runtime, result.ID = session.Name, session.ID
			return a.say(result, "Runtime %s is down.", session.Name)
		},
	}
	cmd.Flags().BoolVar(&result.Forced, "force", false, "kill the services at once, and clear a runtime that is broken")
	cmd.Flags().BoolVar(&all, "all", false, "take down the runtimes of all your checkouts")
	a.addLockWaitFlag(cmd)
	return cmd
}

// allTakenDown is the result of down --all.
type allTakenDown struct {
	Command  string   `json:"command"`
	Runtimes []string `json:"runtimes"`
	Forced   bool     `json:"forced"`
}

func (a *app) downAll(ctx context.Context, force bool) error {
	var cleared units.Cleared
	err := a.stopping(ctx, func(ctx context.Context, report func([]units.Service), kill <-chan struct{}) (err error) {
		cleared, err = a.client().DownAll(ctx, units.DownOptions{Force: force, Progress: report, Kill: kill}, a.wait)
		return err
	})
	a.warnOf(cleared.Warnings)
	report := func() {
		for _, name := range cleared.Stopped {
			a.out.line("Runtime %s is down.", name)
		}
	}
	switch {
	case err != nil && !a.json:
		report()
		return err
	case err != nil:
		return err
	case len(cleared.Stopped) == 0:
		report = func() { a.out.line("Nothing is running.") }
	}
	return a.show(allTakenDown{"down", cleared.Stopped, force}, report)
}

func (a *app) warnOf(warnings []fault.Text) {
	for _, warning := range warnings {
		a.warn(warning.String())
	}
}
