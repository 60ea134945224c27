package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/logs"
	"kranz/units/output/diagnose"
)

const defaultTail = 50

func (a *app) logsCommand() *cobra.Command {
	show := a.logsShowCommand()
	return withDefault(&cobra.Command{
		Use:     "logs [SELECTOR...]",
		Short:   "Show the output of services and actions",
		Long:    show.Long,
		Example: show.Example,
	}, show, a.logsClearCommand())
}

func (a *app) logsShowCommand() *cobra.Command {
	query := logs.Query{DefaultTail: defaultTail}
	var layout logLayout
	var follow bool
	cmd := &cobra.Command{
		Use:   "show [SELECTOR...]",
		Short: "Show output (the default)",
		Long: `Show the last 50 lines of the selected services, or the latest run of an
OWNER/ACTION. Output outlives the process and the runtime.`,
		Example: `  kranz logs -f api
  kranz logs api --run -2            # the run before this one
  kranz logs --level error --since 5m
  kranz logs api --grep 'user 42' --context 3
  kranz logs db/migrate --plain`,
		ValidArgsFunction: a.complete(serviceNames, tagNames, actionIDs),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			return cmp.Or(exclusive(cmd, "tail", "all"), exclusive(cmd, "until", "follow"), exclusive(cmd, "run", "runs"))
		},
	}
	flags := cmd.Flags()
	flags.VarP(naturalValue(&query.Tail, fault.InvalidTail, "a number of lines"), "tail", "n", "show the last `N` lines (default 50)")
	flags.BoolVar(&query.All, "all", false, "show every line")
	flags.Var(sinceValue(&query.Since, fault.InvalidSince), "since", "only lines newer than a `DURATION` or an RFC 3339 time")
	flags.Var(sinceValue(&query.Until, fault.InvalidArguments), "until", "only lines older than a `DURATION` or an RFC 3339 time")
	flags.Var(runValue(&query.Run), "run", "only run `N`; -1 is the newest")
	flags.Var(countValue(&query.Runs, fault.InvalidRuns), "runs", "only the last `N` runs")
	flags.StringSliceVar(&query.Sources, "source", nil, "only this `LIST` of stdout, stderr and kranz")
	flags.Var(patternValue(&query.Grep), "grep", "only lines that match `REGEXP`")
	flags.Var(checked[diagnose.Level]{&query.Level, diagnose.ParseLevel, fault.InvalidArguments, "one of error, warn, info, debug"},
		"level", "only lines of `LEVEL` and above: error, warn, info or debug")
	completeFlag(cmd, "level", completeWords("error", "warn", "info", "debug"))
	flags.Var(naturalValue(&query.Context, fault.InvalidArguments, "a number of lines"), "context", "add `N` lines around each that --grep or --level picks")
	flags.BoolVar(&query.WithActions, "with-actions", false, "add the output of the owner's actions")
	flags.BoolVarP(&layout.timestamps, "timestamps", "t", false, "on a terminal too, begin each line with its time and source")
	flags.BoolVar(&layout.noTimestamps, "no-timestamps", false, "leave out the time")
	flags.BoolVar(&layout.noLabels, "no-labels", false, "leave out the stream and source")
	flags.BoolVar(&layout.bare, "plain", false, "leave out both")
	flags.BoolVar(&layout.raw, "raw", false, "on a terminal, show JSON lines as they were printed")
	flags.BoolVar(&follow, "follow", false, "go on until interrupted or the runtime ends; after logs, -f is short for this")

	cmd.RunE = a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
		query.Selectors = selectors
		noBacklog := flags.Changed("tail") && query.Tail == 0
		if noBacklog {
			query.Tail = 1 // to a query, 0 is the default
		}
		if !flags.Changed("tail") {
			query.OnCut = func() {
				a.warn(fmt.Sprintf("these are only the last %d lines; --tail N or --all shows more", defaultTail))
			}
		}
		search := a.showSearch()
		defer search.end()
		query.Progress = search.reach
		if a.out.terminal != nil {
			layout.names.fit(labelsToExpect(ctx, p, selectors)...)
		}
		print := func(e logs.Event) { layout.print(a.out, e) }
		if follow {
			return a.followLogs(ctx, p, query, noBacklog, search, print)
		}
		return a.readLogs(ctx, p, query, noBacklog, search, print)
	})
	return cmd
}

// labelsToExpect lets the lines be aligned from the first.
func labelsToExpect(ctx context.Context, p *units.Project, selectors []string) []string {
	if len(selectors) > 0 {
		return selectors
	}
	project, err := p.WithWarn(fault.Discard).Config(ctx)
	if err != nil {
		return nil // logs need no configuration
	}
	return serviceNames(project)
}

func patternValue(into **regexp.Regexp) pflag.Value {
	return checked[*regexp.Regexp]{into, func(text string) (*regexp.Regexp, bool) {
		pattern, err := regexp.Compile(text)
		return pattern, err == nil
	}, fault.InvalidArguments, "a regular expression"}
}

func (a *app) followLogs(ctx context.Context, p *units.Project, query logs.Query, noBacklog bool, search *searchProgress, print func(logs.Event)) error {
	defer p.Attach(ctx)()
	ctx, cancel := a.out.untilUnread(ctx)
	defer cancel()
	err := a.follow(ctx, p, query, nil, func(events []logs.Event) error {
		search.end()
		if noBacklog {
			events, noBacklog = nil, false
		}
		return a.printBatch(events, print)
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// printBatch prints events as they come: in JSON, each has an envelope of its own.
func (a *app) printBatch(events []logs.Event, print func(logs.Event)) error {
	for _, e := range events {
		if err := a.show(e, func() { print(e) }); err != nil {
			return err
		}
	}
	return a.flush()
}

func (a *app) readLogs(ctx context.Context, p *units.Project, query logs.Query, noBacklog bool, search *searchProgress, print func(logs.Event)) error {
	shown := 0
	reader, err := p.Logs(ctx)
	if err != nil {
		return err
	}
	_, err = reader.Read(ctx, query, func(e logs.Event) error {
		if noBacklog {
			return nil
		}
		shown++
		search.interrupt()
		if a.json {
			return a.addToList(e)
		}
		print(e)
		return nil
	})
	search.end()
	switch {
	case err != nil && ctx.Err() != nil:
		return fault.New(fault.Cancelled, "the search was interrupted").WithHint("A selector, --since or --run leaves less to search.")
	case err != nil:
		return err
	case shown > 0:
		return a.show(nil, func() {}) // which ends the list
	}
	return a.show([]logs.Event{}, func() {
		if a.out.terminal != nil {
			a.err.line("No output.")
		}
	})
}

func (a *app) logsClearCommand() *cobra.Command {
	var withActions, force bool
	cmd := &cobra.Command{
		Use:               "clear [SELECTOR...]",
		Short:             "Hide the output so far",
		Long:              "Hide the output so far from kranz. The journal cannot delete, and holds it until it is rotated out.",
		Example:           "  kranz logs clear api\n  kranz logs clear --force   # every service and action",
		ValidArgsFunction: a.complete(serviceNames, tagNames, actionIDs),
		RunE: a.onLogs(func(ctx context.Context, reader *logs.Reader, selectors []string) error {
			if len(selectors) == 0 && !force {
				return fault.New(fault.ConfirmationRequired, "clearing the logs of every service and action needs --force").
					WithHint("Name what to clear, or repeat the command with --force.")
			}
			cleared, err := reader.Clear(ctx, selectors, withActions)
			if err != nil {
				return err
			}
			return a.say(struct {
				Cleared []string `json:"cleared"`
			}{lists.OrEmpty(cleared)}, "Cleared the logs of %s.", joined(cleared))
		}),
	}
	cmd.Flags().BoolVar(&withActions, "with-actions", false, "clear the owner's actions too")
	cmd.Flags().BoolVar(&force, "force", false, "with no selector, clear everything")
	return cmd
}

// follow is logs.Reader.Follow on the project as it is now.
func (a *app) follow(ctx context.Context, p *units.Project, query logs.Query, finish <-chan struct{}, emit func([]logs.Event) error) error {
	reader, err := p.Logs(ctx)
	if err != nil {
		return err
	}
	defer a.tellFindings(ctx, p)()
	return reader.Follow(ctx, query, finish, emit)
}

// spellOutFollow turns -f after `logs` into --follow, as other tools have it.
// Before `logs` it is --config, and a flag of cobra's cannot have both meanings.
func spellOutFollow(root *cobra.Command, args []string) []string {
	start := slices.Index(args, "logs")
	if start < 0 {
		return args
	}
	cmd, _, _ := root.Find(args) // it is the root if there is no such command
	if cmd.Flags().Lookup("follow") == nil {
		return args
	}
	args = slices.Clone(args)
	for i := start + 1; i < len(args) && args[i] != "--"; i++ {
		if flag := cmd.Flags().Lookup(strings.TrimPrefix(args[i], "--")); flag != nil && flag.NoOptDefVal == "" && args[i] != flag.Name {
			i++ // the next word is its value, as in --grep -f
		} else if args[i] == "-f" {
			args[i] = "--follow"
		}
	}
	return args
}
