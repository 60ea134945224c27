package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/report"
	"kranz/units/words"
)

type runtimeRow struct {
	ID        string `column:"ID"`
	FullID    string
	PID       string `column:"PID"`
	Name      string `column:"NAME"`
	Project   string `column:"PROJECT"`
	Services  string `column:"SERVICES"`
	Clients   int    `column:"CLIENTS"`
	State     string `column:"STATE"`
	Uptime    string `column:"UPTIME"`
	Boot      string `column:"AT BOOT?"`
	Addresses list   `column:"ADDRESSES?"`
	Branch    string `column:"BRANCH?"`
	Place     string `column:"DIRECTORY"`
	Directory string
	Mode      string
	Version   string
	StartedAt string
}

func newRuntimeRow(r report.RuntimeSummary) runtimeRow {
	row := runtimeRow{
		ID: shortID(r.ID), FullID: r.ID, PID: cell(positive(r.PID)), Name: r.Name, Project: r.Project,
		Services: "-", Clients: r.Clients, State: r.State, Uptime: "-",
		Directory: r.Directory, Mode: r.Mode, Version: r.Version, StartedAt: stamp(r.StartedAt),
		Branch: r.Branch, Place: words.Tilde(r.Directory),
		Addresses: lists.Map(r.Addresses, func(a report.ServiceAddress) string { return fmt.Sprintf("%s:%d", a.Service, a.Port) }),
	}
	if r.State == "running" {
		row.Services, row.Uptime = fmt.Sprintf("%d/%d", r.Running, r.Services), age(r.StartedAt)
	}
	if r.DirectoryGone {
		row.Place += " (gone)"
	}
	if r.Enabled {
		row.Boot = "enabled"
	}
	return row
}

func (a *app) psCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "ps",
		Short:   "List your runtimes",
		Long:    "List your live runtimes: one for each checkout that is up. -p NAME reaches one from any directory.",
		Example: "  kranz ps\n  kranz ps --all --format 'table {{.Name}}\\t{{.State}}\\t{{.Directory}}'",
	}
	cmd.Flags().BoolVar(&all, "all", false, "add the checkouts that are stopped")
	watcher := newWatcher(cmd, "name", "project", "state", "client")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return watcher.run(cmd.Context(), a, func() error {
			runtimes, err := a.runtimes(cmd.Context(), all)
			if err != nil {
				return err
			}
			runtimes = slices.DeleteFunc(runtimes, func(r report.RuntimeSummary) bool {
				return !watcher.keeps(map[string][]string{
					"name": {r.Name}, "project": {r.Project}, "state": {r.State}, "client": slices.Concat(lists.Map(r.Attached, clientNames)...),
				})
			})
			return showRows(a, lists.OrEmpty(runtimes), lists.Map(runtimes, newRuntimeRow), "No runtimes. `kranz up -d` starts one.")
		})
	}
	return a.withFormat(cmd)
}

// runtimes lists the user's runtimes, or the one that -p names.
func (a *app) runtimes(ctx context.Context, all bool) ([]report.RuntimeSummary, error) {
	runtimes, err := a.client().Runtimes(ctx, all)
	if err != nil || a.options.Runtime == "" {
		return runtimes, err
	}
	p, err := a.client().Open(ctx, checkout.Address{Runtime: a.options.Runtime}, fault.Discard)
	if units.HasCode(err, fault.RuntimeNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(runtimes, func(r report.RuntimeSummary) bool { return r.Directory != p.Directory }), nil
}

func (a *app) pruneCommand() *cobra.Command {
	var options units.PruneOptions
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Stop and forget the checkouts whose directory is gone",
		Example: "  git worktree remove ../shop-fix && kranz prune",
		RunE: func(cmd *cobra.Command, _ []string) error {
			pruned, err := a.client().Prune(cmd.Context(), options)
			a.warnOf(pruned.Warnings)
			if err != nil {
				return err
			}
			stopped, forgot := "Runtime %s is down.", "Forgot %s."
			if options.DryRun {
				stopped, forgot = "Would take runtime %s down.", "Would forget %s."
			}
			return a.show(pruned, func() {
				a.out.lines(stopped, pruned.Stopped)
				a.out.lines(forgot, pruned.Forgotten)
				if len(pruned.Stopped)+len(pruned.Forgotten) == 0 {
					a.out.line("Nothing to prune.")
				}
			})
		},
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be stopped and forgotten, and do nothing")
	cmd.Flags().BoolVar(&options.Force, "force", false, "also those whose disk is not mounted")
	return cmd
}
