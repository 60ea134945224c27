package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/logs"
	"kranz/units/record"
	"kranz/units/words"
)

func (a *app) runsCommand() *cobra.Command {
	return withDefault(&cobra.Command{
		Use:     "runs [TARGET...]",
		Short:   "List past and present runs",
		Long:    "Each start of a service and each execution of an action is a run, TARGET#N. The newest 100 of each target are kept.",
		Example: "  kranz runs api\n  kranz runs --status failed --since 1h",
	}, a.runsListCommand(), a.runsRetentionCommand(), a.runsDeleteCommand())
}

type runRow struct {
	Run        string `column:"RUN"`
	Target     string
	Number     int
	Kind       string
	Status     record.Status `column:"STATUS"`
	Started    string        `column:"STARTED"`
	StartedAt  string
	FinishedAt string
	Duration   string `column:"DURATION"`
	PID        string
	Exit       string `column:"EXIT"`
	Reason     string `column:"REASON"`
	Initiator  string `column:"INITIATOR"`
	Surface    record.Surface
	Client     string
	Live       bool
	Output     string `column:"OUTPUT"`
}

func runName(r record.Run) string { return fmt.Sprintf("%s#%d", r.Target, r.Number) }

func newRunRow(r record.Run) runRow {
	row := runRow{
		Run: runName(r), Target: r.Target.String(), Number: r.Number, Kind: string(r.Target.Kind), Status: r.Status,
		Started: clock(r.StartedAt), StartedAt: stamp(r.StartedAt), FinishedAt: stamp(r.FinishedAt), Duration: "-",
		PID: cell(positive(r.PID)), Exit: "-", Reason: string(r.StartReason), Initiator: string(r.Surface),
		Surface: r.Surface, Client: r.ClientLabel, Live: r.Live, Output: string(r.Output.State),
	}
	if r.Live {
		row.Duration = words.Duration(time.Since(r.StartedAt))
	} else if !r.FinishedAt.IsZero() {
		row.Duration = words.Duration(r.FinishedAt.Sub(r.StartedAt))
	}
	if r.Cause != nil && r.Cause.Signal != "" {
		row.Exit = r.Cause.Signal
	} else if r.ExitCode != nil {
		row.Exit = strconv.Itoa(*r.ExitCode)
	}
	if r.Trigger != "" {
		row.Reason += " (" + r.Trigger + ")"
	}
	if r.ClientLabel != "" {
		row.Initiator += ": " + r.ClientLabel
	}
	return row
}

func (a *app) runsListCommand() *cobra.Command {
	var query logs.RunQuery
	cmd := &cobra.Command{
		Use:     "list [TARGET...]",
		Short:   "List runs, oldest first (the default)",
		Example: "  kranz runs list api db/migrate --limit 5",
	}
	cmd.Flags().Var(countValue(&query.Limit, fault.InvalidRunsQuery), "limit", "only the newest `N`")
	cmd.Flags().Var(sinceValue(&query.Since, fault.InvalidRunsQuery), "since", "only runs newer than a `DURATION` or an RFC 3339 time")
	cmd.Flags().StringSliceVar(&query.Statuses, "status", nil, "only this `LIST` of statuses")
	cmd.RunE = a.onLogs(func(ctx context.Context, reader *logs.Reader, targets []string) error {
		query.Targets = targets
		runs, err := reader.Runs(ctx, query)
		if err != nil {
			return err
		}
		return showRows(a, runs, lists.Map(runs.Runs, newRunRow), "No runs.")
	})
	return a.withFormat(cmd)
}

type retentionRow struct {
	Target  string `column:"TARGET"`
	Oldest  string `column:"OLDEST"`
	MaxRuns int
	Evicted int `column:"EVICTED"`
}

func (a *app) runsRetentionCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:     "retention [TARGET...]",
		Short:   "Show how much history is kept",
		Example: "  kranz runs retention api",
		RunE: a.onLogs(func(ctx context.Context, reader *logs.Reader, targets []string) error {
			runs, err := reader.Runs(ctx, logs.RunQuery{Targets: targets, RetentionOnly: true})
			if err != nil {
				return err
			}
			return showRows(a, runs.Retention, lists.Map(runs.Retention, func(r logs.Retention) retentionRow {
				return retentionRow{r.Target.String(), cell(positive(r.OldestRetainedRun)), r.MaxRuns, r.EvictedRuns}
			}), "No runs.")
		}),
	})
}

// parseRun reads TARGET#N.
func parseRun(identity string) (target string, number int, err error) {
	const hint = "Name one such as api#3; `kranz runs` lists them."
	if identity == "" {
		return "", 0, fault.New(fault.MissingRunIdentity, "runs delete needs TARGET#N").WithHint(hint)
	}
	at := strings.LastIndexByte(identity, '#')
	if number, err = strconv.Atoi(identity[at+1:]); err != nil || at < 1 || number < 1 {
		return "", 0, fault.New(fault.InvalidRunIdentity, "%q does not name a run", identity).WithHint(hint)
	}
	return identity[:at], number, nil
}

func (a *app) runsDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete TARGET#N",
		Short:   "Drop a finished run and hide its output",
		Example: "  kranz runs delete 'api#3' --confirm",
		Args:    atMost(1), // parseRun has its own code for none
		RunE: a.onLogs(func(ctx context.Context, reader *logs.Reader, args []string) error {
			target, number, err := parseRun(optional(args))
			if err != nil {
				return err
			}
			if err := a.confirm("deleting " + args[0]); err != nil {
				return err
			}
			run, err := reader.DeleteRun(target, number)
			if err != nil {
				return err
			}
			return a.say(struct {
				Deleted record.Run `json:"deleted"`
			}{run}, "Deleted %s.", plain(runName(run)))
		}),
	}
	cmd.Flags().BoolVar(&a.confirmed, "confirm", false, "do not ask")
	return cmd
}
