package main

import (
	"context"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/fault"
	"kranz/units/plan"
)

func (a *app) runCommand() *cobra.Command {
	var service config.AdHoc
	var env []string
	cmd := &cobra.Command{
		Use:   "run NAME -- COMMAND...",
		Short: "Start a lasting service that no file declares",
		Long: `Start a service in this checkout's runtime, and wait until it is ready. It needs
no configuration and writes nothing into the checkout. One word after -- is shell
text; several are a program and its arguments, in which only $PORT and
$KRANZ_PORT_* are filled in.

The same call again changes nothing, and another command replaces it. It lasts
until --for is over, ` + "`kranz services delete`" + ` or ` + "`kranz down`" + `.`,
		Example: `  kranz run docs --port auto -- 'python3 -m http.server $PORT'
  kranz run storybook --port 6006 --for 2h --depends-on api -- npm run storybook`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 && cmd.ArgsLenAtDash() < 0 {
				return fault.New(fault.MissingCommand, "run needs a name, and a command after --").
					WithHint("`kranz start` starts a declared service, and `kranz actions run` runs an action.")
			}
			return checkArguments(cmd, args)
		},
		PreRunE: func(_ *cobra.Command, args []string) (err error) {
			a.options.MayBeEmpty = true
			service.Name = args[0]
			service.Words = args[1:]
			service.Env, err = parseVariables(env)
			// With -p the caller may be anywhere, so the project's directory is the base.
			if err == nil && a.options.Runtime == "" {
				service.Dir, err = a.path(service.Dir)
			}
			return err
		},
		RunE: a.onProject(func(ctx context.Context, p *units.Project, _ []string) error { return a.runAdHoc(ctx, p, service) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&service.Port, "port", "", "`PORT` that it listens on and gets as $PORT: a number, auto or auto(N)")
	flags.StringArrayVar(&env, "env", nil, "variable, as `NAME=VALUE`; repeatable")
	flags.StringVar(&service.Dir, "dir", "", "`DIR` to run in (default the working directory)")
	flags.StringSliceVar(&service.DependsOn, "depends-on", nil, "`SERVICE` that must be ready first; repeatable")
	flags.Var(durationValue(&service.For), "for", "stop and remove it after `DURATION`")
	a.addReadyWaitFlags(cmd)
	return a.withConfirm(cmd)
}

func (a *app) runAdHoc(ctx context.Context, p *units.Project, service config.AdHoc) (err error) {
	var request plan.Request
	var created bool
	if err := a.approving(func(confirmed bool) error {
		request, created, err = p.AddAdHoc(ctx, service, units.Consent{Confirmed: confirmed})
		return err
	}); err != nil {
		return err
	}
	outcome, err := a.apply(ctx, p, request)
	if err != nil {
		return err
	}
	outcome.Created = outcome.Created || created
	return a.awaitAndShow(ctx, p, outcome, "run")
}
