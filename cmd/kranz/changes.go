package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/logs"
	"kranz/units/record"
)

type changeRow struct {
	Sequence int    `column:"CURSOR"`
	At       string `column:"TIME"`
	Subject  string `column:"SUBJECT"`
	Change   string `column:"CHANGE"`
	Cause    string `column:"CAUSE?"`
}

func newChangeRow(c record.Change) changeRow {
	row := changeRow{Sequence: c.Sequence, At: clock(c.At), Subject: cmp.Or(c.Service, c.Action, c.File, "configuration"), Change: cmp.Or(c.Phase, c.To)}
	if c.Run != 0 {
		row.Subject += "#" + positive(c.Run)
	}
	switch c.Kind {
	case "service_state":
		if c.Phase == string(record.PhaseRestarting) { // which lasts through several states
			row.Change = c.To + " (restarting)"
		}
	case "service_ports":
		row.Change = "ports " + cell(numbers(c.Ports))
	case record.ServiceReload, record.ServiceError:
		row.Change = strings.TrimPrefix(c.Summary, c.Service+": ")
	case "config_reload":
		row.Change = cmp.Or(c.Summary, "reloaded")
	}
	if c.Cause != nil {
		row.Cause = c.Cause.Message
	}
	return row
}

func (a *app) changesCommand() *cobra.Command {
	var query logs.ChangeQuery
	cmd := &cobra.Command{
		Use:     "changes [SELECTOR...]",
		Short:   "List what has happened, oldest first",
		Long:    "List changes of state and ports, reloads, and edits to the configuration and dotenv files.\nA crash and restart between two looks shows here.",
		Example: "  kranz changes\n  kranz changes api --since 42   # what followed cursor 42",
	}
	flags := cmd.Flags()
	flags.Var(naturalValue(&query.Since, fault.InvalidChangeQuery, "a cursor from an earlier answer"), "since", "only what followed `CURSOR`")
	flags.Var(countValue(&query.SinceGeneration, fault.InvalidChangeQuery), "since-generation", "only from the reload that made generation `N`")
	flags.Var(durationValue(&query.Within), "within", "only the last `DURATION`")
	flags.Var(countValue(&query.Limit, fault.InvalidChangeQuery), "limit", "only the newest `N` (default 500)")
	flags.StringSliceVar(&query.Kinds, "kind", nil, "only this `LIST` of service_state, service_ports, service_reload, service_error, action_state, config_reload and config_edit")
	cmd.RunE = a.onLogs(func(ctx context.Context, reader *logs.Reader, selectors []string) error {
		query.Selectors = selectors
		changes, err := reader.Changes(query)
		if err != nil {
			return err
		}
		if changes.Truncated && !a.json {
			a.warn("earlier changes are left out")
		}
		return showRows(a, changes, lists.Map(changes.Changes, newChangeRow), "No changes.")
	})
	return a.withFormat(cmd)
}
