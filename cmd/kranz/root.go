package main

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"kranz/units/fault"
	"kranz/units/lists"
)

// everyDay is the group of commands that the short help has.
const everyDay = "Every day:"

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "kranz",
		Short: "Run a development stack as systemd user units",
		Long: `kranz runs the services of a kranz.yaml, Procfile or process-compose.yaml as
systemd user units. With no command it opens the terminal UI.`,
		Example: `  kranz init            # write a kranz.yaml from what is here
  kranz up -d           # start everything and wait until it is ready
  kranz check           # after an edit: did it work?
  kranz why             # find out what is wrong
  kranz start migrate   # run a migration again: a service with task: true
  kranz down            # stop everything`,
		RunE:          a.openTUI,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.SetFlagErrorFunc(flagError)
	root.CompletionOptions.DisableDefaultCmd = true
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	a.addGlobalOptions(root)

	addGroup(root, everyDay,
		a.initCommand(),
		a.upCommand(),
		a.checkCommand(),
		a.statusCommand(),
		a.whyCommand(),
		a.logsCommand(),
		a.restartCommand(),
		a.stopCommand(),
		a.openCommand(),
		a.execCommand(),
		a.debugCommand(),
		a.runCommand(),
		a.downCommand(),
	)
	addGroup(root, "Run services:",
		a.startCommand(),
		a.waitCommand(),
		a.actionsCommand(),
		a.connectCommand(),
		a.enableCommand(),
		a.disableCommand(),
	)
	addGroup(root, "See what is going on:",
		a.attachCommand(),
		a.healthCommand(),
		a.metricsCommand(),
		a.portsCommand(),
		a.runsCommand(),
		a.changesCommand(),
		a.journalCommand(),
	)
	addGroup(root, "Configure the project:",
		a.configCommand(),
		a.reloadCommand(),
		a.doctorCommand(),
		a.projectCommand(),
		a.servicesCommand(),
		a.tagsCommand(),
		a.graphCommand(),
		a.planCommand(),
	)
	addGroup(root, "Work across projects:",
		a.psCommand(),
		a.clientsCommand(),
		a.pruneCommand(),
	)
	addGroup(root, "Integrate:",
		a.mcpCommand(),
		a.envCommand(),
		a.skillCommand(),
		a.unitsCommand(),
		a.exportCommand(),
		a.completionCommand(),
		a.versionCommand(),
	)
	root.AddCommand(a.manCommand())
	for _, cmd := range commandsUnder(root) {
		if cmd.Args == nil {
			cmd.Args = checkArguments
		}
	}
	root.SetHelpCommand(a.helpCommand())
	root.SetHelpCommandGroupID("Integrate:")
	return root
}

// commandsUnder returns a command and then all that are beneath it, each before its own.
func commandsUnder(cmd *cobra.Command) []*cobra.Command {
	return append([]*cobra.Command{cmd}, slices.Concat(lists.Map(cmd.Commands(), commandsUnder)...)...)
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func (a *app) addGlobalOptions(root *cobra.Command) {
	var output string
	var json, version bool
	flags := root.PersistentFlags()
	flags.StringArrayVarP(&a.options.Configs, "config", "f", nil, "configuration `PATH` or glob; repeat to compose ($KRANZ_CONFIG)")
	flags.StringArrayVar(&a.options.Overrides, "override", nil, "patch file at `PATH`; repeatable ($KRANZ_OVERRIDE)")
	flags.BoolVar(&a.options.FollowSymlinks, "follow-symlinks", false, "follow links when discovering files")
	flags.StringVarP(&a.options.Directory, "directory", "C", "", "act as if started in `DIR` ($KRANZ_DIRECTORY)")
	flags.StringVarP(&a.options.Runtime, "project", "p", "", "runtime `NAME`, id or id prefix ($KRANZ_PROJECT)")
	flags.StringVar(&output, "output", "", "output `FORMAT`: text or json")
	flags.BoolVar(&json, "json", false, "short for --output json")
	// Not for commands: `kranz down -v` must not exit 0 having stopped nothing.
	root.Flags().BoolVarP(&version, "version", "v", false, "show the version")
	flags.BoolP("help", "h", false, "show help")
	completeFlag(root, "project", a.completeRuntimes)
	completeFlag(root, "output", completeWords("text", "json"))
	// Set after the flags are declared, so that help does not give them as defaults.
	a.options.Directory, a.options.Runtime = os.Getenv("KRANZ_DIRECTORY"), os.Getenv("KRANZ_PROJECT")

	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case flags.Changed("output") && output != "text" && output != "json":
			return fault.New(fault.InvalidOutput, "%q is not an output format", output).WithHint("Use text or json.")
		case json && output == "text":
			return fault.New(fault.InvalidOutput, "--json contradicts --output text").WithHint("Give one of them.")
		}
		a.json = json || output == "json"
		if version {
			if err := a.showVersion(); err != nil {
				return err
			}
			return exitStatus(0)
		}
		if a.format != "" {
			return a.textOnly("--format")
		}
		return exclusive(cmd, "wait", "no-wait")
	}
}

// withDefault gives a family of commands one that also runs when none is named,
// so that `kranz logs api` is `kranz logs show api`.
func withDefault(family, standard *cobra.Command, others ...*cobra.Command) *cobra.Command {
	family.PreRunE = standard.PreRunE
	family.RunE = standard.RunE
	family.ValidArgsFunction = standard.ValidArgsFunction
	family.Flags().AddFlagSet(standard.Flags())
	family.AddCommand(standard)
	family.AddCommand(others...)
	return family
}
