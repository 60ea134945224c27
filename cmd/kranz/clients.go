package main

import (
	"slices"

	"github.com/spf13/cobra"

	"kranz/units/lists"
	"kranz/units/record"
	"kranz/units/report"
)

// clientNames returns what the filter key "client" matches.
func clientNames(c report.Attached) []string { return []string{c.Title(), string(c.Surface), c.Label} }

type clientRow struct {
	Runtime     string `column:"RUNTIME"`
	ID          string
	FullID      string
	Project     string
	PID         int    `column:"PID"`
	Client      string `column:"CLIENT"`
	Surface     record.Surface
	Label       string
	Version     string
	Connected   string `column:"CONNECTED"`
	ConnectedAt string
}

func newClientRow(c report.Attached) clientRow {
	return clientRow{
		Runtime: c.Runtime, ID: shortID(c.ID), FullID: c.ID, Project: c.Project, PID: c.PID, Client: c.Title(),
		Surface: c.Surface, Label: c.Label, Version: c.Version, Connected: age(c.ConnectedAt), ConnectedAt: stamp(c.ConnectedAt),
	}
}

func (a *app) clientsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "clients",
		Short:   "List the TUI, CLI and MCP clients that are attached",
		Example: "  kranz clients\n  kranz clients -p shop --filter surface=mcp",
	}
	watcher := newWatcher(cmd, "runtime", "project", "client", "surface", "label")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return watcher.run(cmd.Context(), a, func() error {
			runtimes, err := a.runtimes(cmd.Context(), false)
			if err != nil {
				return err
			}
			clients := slices.Concat(lists.Map(runtimes, func(r report.RuntimeSummary) []report.Attached { return r.Attached })...)
			clients = slices.DeleteFunc(clients, func(c report.Attached) bool {
				return !watcher.keeps(map[string][]string{
					"runtime": {c.Runtime}, "project": {c.Project}, "client": clientNames(c), "surface": {string(c.Surface)}, "label": {c.Label},
				})
			})
			return showRows(a, lists.OrEmpty(clients), lists.Map(clients, newClientRow), "No clients are attached.")
		})
	}
	return a.withFormat(cmd)
}
