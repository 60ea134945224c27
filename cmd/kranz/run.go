package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/fault"
	"kranz/units/plan"
)

// adHocRun is one `kranz run`.
type adHocRun struct {
	*app
	service config.AdHoc
	env     []string
	request plan.Request
	ready   readyWait
}

func (a *app) runCommand() *cobra.Command {
	r := &adHocRun{app: a}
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
		Args:    r.parse,
		PreRunE: func(cmd *cobra.Command, _ []string) error { return exclusive(cmd, "wait", "no-wait") },
		RunE:    a.onProject(func(ctx context.Context, p *units.Project, _ []string) error { return r.start(ctx, p) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&r.service.Port, "port", "", "`PORT` that it listens on and gets as $PORT: a number, auto or auto(N)")
	flags.StringArrayVar(&r.env, "env", nil, "variable, as `NAME=VALUE`; repeatable")
	flags.StringVar(&r.service.Dir, "dir", "", "`DIR` to run in (default the working directory)")
	flags.StringSliceVar(&r.service.DependsOn, "depends-on", nil, "`SERVICE` that must be ready first; repeatable")
	flags.Var(durationValue(&r.service.For), "for", "stop and remove it after `DURATION`")
	addConfirmFlag(cmd, &r.request)
	r.ready.addFlags(a, cmd)
	completeFlag(cmd, "dir", completeDirectories)
	completeFlag(cmd, "depends-on", a.completeServices)
	return cmd
}

func (r *adHocRun) parse(cmd *cobra.Command, args []string) (err error) {
	names, words := splitAtDash(cmd, args)
	switch {
	case cmd.ArgsLenAtDash() < 0 && len(args) > 1:
		return fault.New(fault.MissingCommand, "run needs -- before the command").
			WithHint("Did you mean `kranz run %s -- %s`?", config.QuoteWords(args[:1]), config.QuoteWords(args[1:]))
	case len(words) == 0:
		return fault.New(fault.MissingCommand, "run needs a name, and a command after --").
			WithHint("`kranz start` starts a declared service, and `kranz actions run` runs an action.")
	case len(names) != 1:
		return fault.New(fault.InvalidArguments, "run takes one name before --").WithHint("%s", helpHint(cmd, ""))
	}
	r.options.MayBeEmpty = true
	r.service.Name = names[0]
	r.service.Words = words
	// With -p the caller may be anywhere, so the project's directory is the base.
	if r.options.Runtime == "" && !filepath.IsAbs(r.service.Dir) {
		r.service.Dir, err = filepath.Abs(filepath.Join(r.options.Directory, r.service.Dir))
	}
	if err == nil {
		r.service.Env, err = parseVariables(r.env)
	}
	return err
}

func (r *adHocRun) start(ctx context.Context, p *units.Project) error {
	request, created, err := p.AddAdHoc(ctx, r.service, units.Consent{Confirmed: r.request.Confirmed})
	if !r.request.Confirmed && r.mayAskAbout(err) {
		if err := r.askAbout(err); err != nil {
			return err
		}
		request, created, err = p.AddAdHoc(ctx, r.service, units.Consent{Confirmed: true})
	}
	if err != nil {
		return err
	}
	outcome, err := r.apply(ctx, p, request)
	if err != nil {
		return err
	}
	outcome.Created = outcome.Created || created
	return r.awaitAndShow(ctx, p, outcome, "run", r.ready)
}
