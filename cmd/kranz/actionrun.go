package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
)

// How many lines of output to ask for with an action's result.
const wholeOutput, noOutput = 0, -1

// ranAction is the result of actions run.
type ranAction struct {
	ID             string           `json:"id"`
	Run            int              `json:"run"`
	Status         record.Status    `json:"status"`
	ExitCode       int              `json:"exit_code"`
	Duration       string           `json:"duration"`
	Stdout         []string         `json:"stdout"`
	Stderr         []string         `json:"stderr"`
	Error          string           `json:"error"`
	Params         config.Arguments `json:"params,omitempty"`
	CommandPreview string           `json:"command_preview,omitempty"`
}

func (a *app) actionsRunCommand() *cobra.Command {
	request := plan.Request{Verb: plan.RunAction}
	cmd := &cobra.Command{
		Use:   "run [OWNER/]ACTION [-- ARGS...]",
		Short: "Run an action and wait for its end",
		Long: `Run an action, show its output and wait for its end. Any status but succeeded
exits 1. If this command is interrupted, the action goes on.

The owner can be left out if only one has an action of that name. ARGS are
appended to its command as words, which no shell reads.`,
		Example: "  kranz actions run db/migrate\n  kranz actions run db/seed --param count=100 --confirm\n  kranz actions run test -- -k 'login and not slow'",
		Args: func(cmd *cobra.Command, args []string) error {
			args, request.Args = splitAtDash(cmd, args)
			if len(args) == 0 && len(request.Args) > 0 {
				// The -- stands before a name that begins with a dash.
				args, request.Args = request.Args[:1], request.Args[1:]
			}
			if len(args) > 1 {
				return fault.New(fault.InvalidArguments, "actions run does not take the argument %q", args[1]).
					WithHint("Arguments for the action go after --, and parameters after --param.")
			}
			return checkArguments(cmd, args)
		},
		RunE: a.onProject(func(ctx context.Context, p *units.Project, args []string) error {
			request.Action = args[0]
			outcome, err := a.apply(ctx, p, request)
			if err != nil {
				return err
			}
			r, err := a.awaitAction(ctx, p, outcome)
			if err != nil {
				return err
			}
			// The verdict goes to stderr, so that stdout is the action's own.
			if err := a.show(ranAction{
				r.ID.String(), r.Run, r.Status, r.ExitCode, r.Duration.String(), lists.OrEmpty(r.Stdout), lists.OrEmpty(r.Stderr), r.Error, r.Params, r.CommandPreview,
			}, func() { printResult(a.err, r) }); err != nil || r.Status == record.StatusSucceeded {
				return err
			}
			return exitStatus(fault.Failed)
		}),
	}
	cmd.Flags().StringArrayVar(&request.Typed, "param", nil, "set a parameter, as `NAME=VALUE`; repeat a name only for a set")
	cmd.Flags().StringArrayVar(&request.Omitted, "no-param", nil, "leave out the parameter `NAME`")
	completeFlag(cmd, "param", a.completeParams("="))
	completeFlag(cmd, "no-param", a.completeParams(""))
	return a.withConfirm(cmd)
}

// lendTerminal returns the terminal for a program to take over, or nil if there is none.
func (a *app) lendTerminal() *units.Terminal {
	if !a.canAsk() || a.out.terminal == nil {
		return nil
	}
	return &units.Terminal{In: terminalOf(a.in), Out: a.out.terminal, Err: a.err.terminal}
}

// awaitAction returns the result of a run. In text, its lines are printed as they come.
func (a *app) awaitAction(ctx context.Context, p *units.Project, outcome *units.Outcome) (result logs.Result, err error) {
	id := outcome.Plan.Action
	switch {
	case outcome.Plan.Interactive():
		// It has ended, and any Ctrl+C was meant for it.
		return p.AwaitAction(context.WithoutCancel(ctx), outcome.Plan.Action, outcome.Run, noOutput, 0)
	case a.json:
		result, err = p.AwaitAction(ctx, outcome.Plan.Action, outcome.Run, wholeOutput, 0)
	default:
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			result, err = p.AwaitAction(ctx, outcome.Plan.Action, outcome.Run, noOutput, 0)
		}()
		followErr := a.follow(ctx, p, actionOutput(id, outcome.Run), ended, func(events []logs.Event) error {
			for _, e := range events {
				if err := a.printActionLine(e); err != nil {
					return err
				}
			}
			return a.flush()
		})
		<-ended
		err = errors.Join(err, followErr)
	}
	if ctx.Err() != nil {
		word := config.QuoteWords([]string{id})
		err = fault.New(fault.Cancelled, "%s#%d goes on in the background", id, outcome.Run).
			WithHint("`kranz actions cancel %s` ends it, and `kranz actions result %s` shows how it went.", word, word)
	}
	return result, err
}

func actionOutput(id string, run int) logs.Query {
	return logs.Query{Selectors: []string{id}, Run: run, All: true, Sources: []string{"stdout", "stderr"}}
}

// printActionLine writes a line to the stream that the action wrote it to, after all earlier ones.
func (a *app) printActionLine(e logs.Event) error {
	to, other := a.out, a.err
	if e.Source != "stdout" {
		to, other = other, to
	}
	if err := other.Flush(); err != nil {
		return err
	}
	if to.text(eventText(to, e)); !e.Split {
		to.text("\n")
	}
	return nil
}

func (a *app) completeParams(suffix string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		offered, directive := a.complete(func(project *config.Project) []string {
			if action := project.Action(optional(args)); action != nil {
				return lists.Map(action.Params, func(p config.Param) string { return p.Name + suffix })
			}
			return nil
		})(cmd, nil, "")
		if suffix != "" {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return offered, directive
	}
}
