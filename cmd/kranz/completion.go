package main

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kranz/translate/config"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/plan"
)

func (a *app) completionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell completion script",
		Long:  "Print a script that completes commands, flags, and the names of services, tags, actions and runtimes.",
		Example: `  source <(kranz completion bash)   # in ~/.bashrc
  source <(kranz completion zsh)    # in ~/.zshrc, after compinit
  kranz completion fish > ~/.config/fish/completions/kranz.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.textOnly("completion"); err != nil {
			return err
		}
		switch args[0] {
		case "bash":
			return writeBashCompletion(a.out, cmd.Root())
		case "zsh":
			return cmd.Root().GenZshCompletion(a.out)
		case "fish":
			return cmd.Root().GenFishCompletion(a.out, true)
		}
		return fault.New(fault.InvalidArguments, "there is no completion for %q", args[0]).WithHint("Use bash, zsh or fish.")
	}
	return cmd
}

// bashWords replaces cobra's function of this name, which is for where the
// bash-completion package is absent and yet calls into it.
const bashWords = `
__kranz_init_completion() {
    COMPREPLY=()
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
    [[ ${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
    cword=$((${#words[@]} - 1))
    cur=${words[cword]} prev=${words[cword - 1]}
}
`

// writeBashCompletion writes a script that needs nothing but bash.
func writeBashCompletion(out *stream, root *cobra.Command) error {
	var script strings.Builder
	if err := root.GenBashCompletionV2(&script, true); err != nil {
		return err
	}
	out.text(strings.ReplaceAll(script.String(), "_filedir -d", "compopt -o dirnames") + bashWords)
	return nil
}

// names lists what a project has of one kind.
type names func(*config.Project) []string

func serviceNames(project *config.Project) []string {
	return lists.Map(project.Services, func(s config.Service) string { return s.Name })
}

func tagNames(project *config.Project) []string { return slices.Sorted(maps.Keys(plan.Tags(project))) }

func actionIDs(project *config.Project) []string {
	return lists.Map(project.Actions(), (*config.Action).ID)
}

func ownerNames(project *config.Project) []string {
	return slices.Compact(lists.Map(project.Actions(), func(action *config.Action) string { return action.Owner }))
}

// completionOf returns what completes a placeholder in a usage line or in the help of a flag, or nil.
func (a *app) completionOf(placeholder string) cobra.CompletionFunc {
	switch placeholder {
	case "SERVICE":
		return a.complete(serviceNames)
	case "SELECTOR", "SELECTOR|PORT":
		return a.complete(serviceNames, tagNames)
	case "TARGET":
		return a.complete(serviceNames, actionIDs)
	case "OWNER":
		return a.complete(ownerNames)
	case "OWNER/ACTION":
		return a.complete(actionIDs)
	case "DIR":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "PATH":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return nil
}

// addCompletions gives a command's arguments and flags the completions of their placeholders, unless they have their own.
func (a *app) addCompletions(cmd *cobra.Command) {
	s := signatureOf(cmd)
	if complete := a.completionOf(s.placeholder); complete != nil && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 && !s.repeats {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return complete(cmd, args, prefix)
		}
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if complete := a.completionOf(placeholder); complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // a family shares the flags of its default
		}
	})
}

// complete offers the names of some kinds, less those already given. A project that does not load completes nothing.
func (a *app) complete(kinds ...names) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, _ string) (offered []string, _ cobra.ShellCompDirective) {
		project, err := a.quietConfig(cmd.Context())
		if other, ok := errors.AsType[*checkout.OtherBuild](err); ok {
			err = become(other.Rerun(cmd.Context(), a.args)) // with no notice, which would land in the line being typed
		}
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		for _, kind := range kinds {
			offered = append(offered, lists.Map(kind(project), plain)...)
		}
		return lists.Without(offered, given), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completeRuntimes(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	candidates, _ := a.client().Candidates(cmd.Context()) // with no manager there are none
	return lists.Map(candidates, func(c fault.Candidate) string { return c.Runtime }), cobra.ShellCompDirectiveNoFileComp
}

func completeWords(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // no such flag
	}
}
