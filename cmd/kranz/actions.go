package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/translate/describe"
	"kranz/units"
	"kranz/units/lists"
	"kranz/units/logs"
	"kranz/units/record"
	"kranz/units/report"
	"kranz/units/words"
)

func (a *app) actionsCommand() *cobra.Command {
	return withDefault(&cobra.Command{
		Use:     "actions [OWNER]",
		Aliases: []string{"action"},
		Short:   "List and run one-off commands",
		Long:    "An action is a command that runs on request, to its end. Its id is OWNER/ACTION, where the owner is a service or a group.",
		Example: "  kranz actions\n  kranz actions run db/migrate",
	}, a.actionsListCommand(), a.actionsInfoCommand(), a.actionsRunCommand(), a.actionsResultCommand(), a.actionsCancelCommand())
}

type listedAction struct {
	ID          string           `json:"id"`
	Owner       string           `json:"owner"`
	OwnerKind   config.OwnerKind `json:"owner_kind"`
	Description string           `json:"description"`
	Interactive bool             `json:"interactive"`
	Confirm     bool             `json:"confirm"`
	Schedule    string           `json:"schedule,omitempty"`
	NextRun     time.Time        `json:"next_run,omitzero"`
}

func newListedAction(a report.Action) listedAction {
	return listedAction{a.ID, a.Owner, a.OwnerKind, a.Description, a.Interactive, a.Confirm, a.Schedule, a.NextRun}
}

type actionRow struct {
	Action      string           `column:"ACTION"`
	Owner       string           `column:"OWNER"`
	Kind        config.OwnerKind `column:"KIND"`
	Interactive bool             `column:"INTERACTIVE"`
	Confirm     bool             `column:"CONFIRM"`
	Parameters  list             `column:"PARAMETERS"`
	Schedule    string           `column:"SCHEDULE?"`
	NextRun     string           `column:"NEXT RUN?"`
	Description string           `column:"DESCRIPTION"`
}

func newActionRow(a report.Action) actionRow {
	params := lists.Map(a.Definition.Params, func(p config.Param) string { return p.Name })
	return actionRow{a.ID, a.Owner, a.OwnerKind, a.Interactive, a.Confirm, params, a.Schedule, clock(a.NextRun), a.Description}
}

func (a *app) actionsListCommand() *cobra.Command {
	return a.withFormat(&cobra.Command{
		Use:     "list [OWNER]",
		Short:   "List the actions (the default)",
		Example: "  kranz actions list\n  kranz actions list db --format '{{.Action}}'",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			actions, err := p.Actions(ctx, optional(args))
			if err != nil {
				return err
			}
			return showRows(a, lists.Map(actions, newListedAction), lists.Map(actions, newActionRow), "No actions.")
		}),
	})
}

type actionInfo struct {
	listedAction
	Command      string            `json:"command"`
	Dir          string            `json:"dir"`
	Timeout      string            `json:"timeout"`
	Params       describe.Document `json:"params"`
	ParamsSchema json.RawMessage   `json:"params_schema"`
}

func (a *app) actionsInfoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "info OWNER/ACTION",
		Short:   "Describe an action and its parameters",
		Example: "  kranz actions info db/migrate",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			action, err := p.Action(ctx, args[0])
			if err != nil {
				return err
			}
			project, err := p.Config(ctx)
			if err != nil {
				return err
			}
			definition := action.Definition
			info := actionInfo{
				newListedAction(action), action.Command, project.Mask(definition.Dir), definition.Timeout.String(),
				describe.Params(project, definition), action.ParamsSchema,
			}
			var params []byte
			if len(definition.Params) > 0 {
				if params, err = info.Params.YAML(); err != nil {
					return err
				}
			}
			return a.show(info, func() {
				printFacts(a.out,
					fact{"Action", info.ID}, fact{"Owner", fmt.Sprintf("%s (%s)", info.Owner, info.OwnerKind)},
					fact{"Description", info.Description}, fact{"Command", info.Command}, fact{"Directory", info.Dir},
					fact{"Timeout", strings.TrimPrefix(info.Timeout, "0s")}, fact{"Interactive", info.Interactive}, fact{"Confirm", info.Confirm},
					fact{"Schedule", info.Schedule}, fact{"Next run", clock(info.NextRun)}, fact{"Parameters", string(params)},
				)
			})
		}),
	}
}

func (a *app) actionsResultCommand() *cobra.Command {
	run := -1
	cmd := &cobra.Command{
		Use:     "result OWNER/ACTION",
		Short:   "Show how a run went, without running anything",
		Example: "  kranz actions result db/migrate\n  kranz actions result db/migrate --run 3",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			lines := noOutput
			if a.json {
				lines = wholeOutput
			}
			result, err := p.ActionResult(ctx, args[0], run, lines)
			if err == nil && !a.json {
				err = a.printActionOutput(ctx, p, result)
			}
			if err != nil {
				return err
			}
			_ = a.err.Flush() // so that the verdict comes last
			return a.show(result, func() { printResult(a.out, result) })
		}),
	}
	cmd.Flags().Var(runValue(&run), "run", "run `N`; -1, the default, is the newest")
	return cmd
}

func printResult(out *stream, r logs.Result) {
	id, status := plain(r.ID.String()), out.state(string(r.Status))
	switch {
	case r.Status == record.StatusNeverRun:
		out.line("%s has never run.", id)
	case r.Status == record.StatusRunning:
		out.line("%s#%d %s for %s", id, r.Run, status, age(r.StartedAt))
	case r.ExitCode < 0 && r.Error != "":
		out.line("%s#%d %s in %s (%s)", id, r.Run, status, words.Duration(r.Duration), plain(r.Error))
	default:
		out.line("%s#%d %s in %s (exit %d)", id, r.Run, status, words.Duration(r.Duration), r.ExitCode)
	}
}

func (a *app) actionsCancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel OWNER/ACTION",
		Short:   "End a running action and all that it started",
		Example: "  kranz actions cancel db/seed",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) (err error) {
			var result struct {
				Action    string `json:"action"`
				Cancelled bool   `json:"cancelled"`
			}
			if result.Action, result.Cancelled, err = p.CancelAction(ctx, args[0], ""); err != nil {
				return err
			}
			if !result.Cancelled {
				return a.say(result, "%s is not running.", plain(result.Action))
			}
			return a.say(result, "Cancelled %s.", plain(result.Action))
		}),
	}
}

// printActionOutput reads the logs, which have stdout and stderr in order. A result has them apart.
func (a *app) printActionOutput(ctx context.Context, p *units.Project, result logs.Result) error {
	reader, err := p.Logs(ctx)
	if err != nil {
		return err
	}
	_, err = reader.Read(ctx, actionOutput(result.ID.String(), result.Run), a.printActionLine)
	return err
}
