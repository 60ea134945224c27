package main

import (
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/translate/scaffold"
	"kranz/units/lists"
	"kranz/units/words"
)

// initialised is the result of init.
type initialised struct {
	Path         string   `json:"path"`
	Written      bool     `json:"written"`
	Project      string   `json:"project"`
	Services     []string `json:"services"`
	Disabled     []string `json:"disabled,omitempty"`
	Actions      int      `json:"actions"`
	NextCommands []string `json:"next_commands"`
}

func (a *app) initCommand() *cobra.Command {
	var options scaffold.Options
	var yes, force bool
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a first kranz.yaml",
		Long: `Propose a kranz.yaml from the commands that the repository declares for
development, its README and its Compose file. What it is unsure of it writes
disabled, with a comment. A Process Compose file, or a Procfile given with --from,
is converted as it is. On a terminal it shows the result and asks. It runs none
of the repository's code.`,
		Example: `  kranz init
  kranz init --from Procfile.dev --yes
  kranz init --service web --command 'npm run dev'`,
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if options.Directory, err = a.path(optional(args)); err != nil {
				return err
			}
			options.Environ = os.Environ()
			proposal, err := scaffold.Propose(options)
			if err != nil {
				return err
			}
			// Write refuses a file that is there, so there is no point in asking.
			_, absent := os.Lstat(proposal.Path)
			asks := !yes && options.Command == "" && a.canAsk() && (force || absent != nil)
			if asks {
				a.out.line("%s\n", a.out.paint(dim, "# From "+plain(proposal.Source)))
				a.out.line("%s", plainLines(string(proposal.Content)))
			}
			// After the file, which may be long enough to push them off the screen.
			for _, diagnostic := range proposal.Diagnostics {
				a.warn(diagnostic.String())
			}
			if asks {
				approved, err := a.ask("Write "+plain(proposal.Path)+"?", true)
				if err != nil || !approved {
					a.out.line("Nothing was written.")
					return err
				}
			}
			if err := proposal.Write(force); err != nil {
				return err
			}
			return a.showInitialised(proposal)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.From, "from", "", "start from the Procfile, Compose file, package.json or directory at `PATH`")
	flags.StringVar(&options.Name, "name", "", "the project's `NAME` (default: the directory's)")
	flags.StringVar(&options.Service, "service", "", "with --command, the service's `NAME` (default app)")
	flags.StringVar(&options.Command, "command", "", "write one service that runs `COMMAND`")
	flags.StringVarP(&options.OutputFile, "output-file", "o", "", "write to `PATH` (default kranz.yaml)")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&force, "force", false, "replace a file that is there")
	return cmd
}

func (a *app) showInitialised(proposal scaffold.Proposal) error {
	project := proposal.Project
	kranz := []string{"kranz"}
	here, _ := syscall.Getwd() // a real path; if it is unknown, the next commands name the file
	if found, _ := load.RootFile(here); found != proposal.Path {
		kranz = append(kranz, "-f", proposal.Path)
	}
	var disabled []string
	for _, s := range project.Services {
		if s.Disabled {
			disabled = append(disabled, s.Name)
		}
	}
	result := initialised{
		proposal.Path, true, project.Title, serviceNames(project), disabled, len(project.Actions()),
		lists.Map([][]string{{"config", "check"}, {"up", "-d"}}, func(words []string) string { return config.QuoteWords(slices.Concat(kranz, words)) }),
	}
	return a.show(result, func() {
		a.out.line("Wrote %s with %s and %s.", plain(result.Path), words.Count(len(result.Services), "service"), words.Count(result.Actions, "action"))
		if len(result.Disabled) > 0 {
			a.out.line("Disabled in it: %s.", plain(strings.Join(result.Disabled, ", ")))
		}
		a.out.line("Next:")
		for _, command := range result.NextCommands {
			a.out.line("  %s", plain(command))
		}
	})
}
