package main

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/report"
)

func (a *app) checkCommand() *cobra.Command {
	var request report.CheckRequest
	cmd := &cobra.Command{
		Use:   "check [SELECTOR...] [-- COMMAND...]",
		Short: "Say whether the edit that you just saved works",
		Long: `Wait for the reload that the last save caused, probe afresh, and give each
service a verdict: broken, unconfirmed, clean or not_reloaded. Exit 1 if one is
broken or not ready, or if a request or the command fails.
The command runs as under exec, and the errors that it causes are shown.`,
		Example: `  kranz check
  kranz check api --get /orders
  kranz check api -- pytest -x`,
		PreRun: func(cmd *cobra.Command, args []string) { request.Selectors, request.Command = splitAtDash(cmd, args) },
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error {
			request.Timeout = a.wait
			request.Run = a.runForCheck
			defer a.tellFindings(ctx, p)()
			checked, err := p.Check(ctx, request)
			if err != nil {
				return err
			}
			err = a.show(checked, func() {
				if len(checked.Services) == 0 {
					a.out.line("Nothing is running.")
				}
				printLines(a.out, checked.Text(time.Now()))
			})
			if err == nil && !checked.OK {
				return exitStatus(1)
			}
			return err
		}),
	}
	cmd.Flags().StringArrayVar(&request.Paths, "get", nil, "request `/PATH` of the server; repeatable")
	cmd.Flags().Var(durationValue(&a.wait), "wait", "wait at most `DURATION` for a reload or a start (default 1m)")
	return cmd
}

// runForCheck keeps the command's output out of an answer in JSON.
func (a *app) runForCheck(cmd *exec.Cmd) (int, error) {
	signals, stop := catchSignals()
	defer stop()
	cmd.Stdout = a.out.raw
	if a.json {
		cmd.Stdout = a.err.raw
	}
	err := a.runChild(cmd, signals)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status), nil
	}
	return 0, err
}
