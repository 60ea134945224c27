package main

import (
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
	// DataDeleted names the services whose data is gone.
	DataDeleted []string `json:"data_deleted,omitempty"`
}

func (a *app) downCommand() *cobra.Command {
	result := takenDown{Command: "down"}
	var all, volumes bool
	cmd := &cobra.Command{
		Use:     "down",
		Short:   "Stop the project",
		Long:    "Stop every service, dependents first, and end the runtime. Logs, runs and data are kept.",
		Example: "  kranz down\n  kranz down -p shop   # from any directory\n  kranz down -v        # and delete the data in .kranz\n  kranz down --all     # every runtime of yours",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fault.New(fault.InvalidArguments, "down stops everything and takes no selectors").
					WithHint("`kranz stop %s` stops only that.", config.QuoteWords(args))
			}
			return exclusive(cmd, "all", "project", "config", "directory", "volumes")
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
			if volumes {
				if result.DataDeleted, err = a.approveDeletion(ctx, p); err != nil {
					return err
				}
			}
			session, unreadable := p.Session(ctx) // a runtime that cannot be described can still be taken down
			if err := a.stopping(ctx, func(ctx context.Context, c units.Controls) error {
				return p.Down(ctx, units.DownOptions{Force: result.Forced, Progress: c.Progress, Kill: c.Kill})
			}); err != nil {
				return err
			}
			if result.DataDeleted != nil {
				if err := p.DeleteData(ctx); err != nil {
					return err
				}
			}
			said := "Nothing is running."
			if unreadable != nil {
				said = "The runtime is down."
			} else if session != nil {
				result.Runtime, result.ID = session.Name, session.ID
				said = "Runtime " + session.Name + " is down."
			}
			if result.DataDeleted != nil {
				said += " Deleted the data of " + joined(result.DataDeleted) + "."
			} else if volumes {
				said += " There is no data to delete."
			}
			return a.say(result, "%s", said)
		},
	}
	cmd.Flags().BoolVar(&result.Forced, "force", false, "kill the services at once, and clear a runtime that is broken")
	cmd.Flags().BoolVar(&all, "all", false, "take down the runtimes of all your checkouts")
	cmd.Flags().BoolVarP(&volumes, "volumes", "v", false, "also delete the data that services keep in $KRANZ_DATA, and the volumes of containers")
	cmd.Flags().BoolVar(&a.confirmed, "confirm", false, "delete that data without asking")
	a.addLockWaitFlag(cmd)
	return cmd
}

// approveDeletion names the services whose data is to go, once the user has agreed.
func (a *app) approveDeletion(ctx context.Context, p *units.Project) ([]string, error) {
	names, err := p.DataToDelete(ctx)
	if err != nil || names == nil {
		return nil, err
	}
	return names, a.confirm("deleting the data of " + fault.List(names))
}

// allTakenDown is the result of down --all.
type allTakenDown struct {
	Command  string   `json:"command"`
	Runtimes []string `json:"runtimes"`
	Forced   bool     `json:"forced"`
}

func (a *app) downAll(ctx context.Context, force bool) error {
	var cleared units.Cleared
	err := a.stopping(ctx, func(ctx context.Context, c units.Controls) (err error) {
		cleared, err = a.client().DownAll(ctx, units.DownOptions{Force: force, Progress: c.Progress, Kill: c.Kill}, a.wait)
		return err
	})
	a.warnOf(cleared.Warnings)
	if !a.json {
		a.out.lines("Runtime %s is down.", cleared.Stopped) // also if another has failed
	}
	if err != nil {
		return err
	}
	return a.show(allTakenDown{"down", cleared.Stopped, force}, func() {
		if len(cleared.Stopped) == 0 {
			a.out.line("Nothing is running.")
		}
	})
}
