package main

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units/checkout"
	"kranz/units/fault"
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
		Args:      arguments(1, 1),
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

// fromProject completes with the names that the pickers find, less those already given.
// A project that does not load completes nothing.
func (a *app) fromProject(cmd *cobra.Command, given []string, pickers ...func(*config.Project) []string) ([]string, cobra.ShellCompDirective) {
	p, err := a.client().Open(cmd.Context(), a.address(), fault.Discard)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	project, err := p.Config(cmd.Context())
	if other, ok := errors.AsType[*checkout.OtherBuild](err); ok {
		err = a.execCopy(other) // with no notice, which would land in the line being typed
	}
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	for _, pick := range pickers {
		names = append(names, each(pick(project), plain)...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(given, name) }), cobra.ShellCompDirectiveNoFileComp
}

func tagNames(project *config.Project) []string { return slices.Sorted(maps.Keys(plan.Tags(project))) }

func actionIDs(project *config.Project) []string { return each(project.Actions(), (*config.Action).ID) }

func ownerNames(project *config.Project) []string {
	return slices.Compact(each(project.Actions(), func(action *config.Action) string { return action.Owner }))
}

// complete is fromProject as a command's completion.
func (a *app) complete(pickers ...func(*config.Project) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		return a.fromProject(cmd, args, pickers...)
	}
}

func (a *app) completeServices(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.fromProject(cmd, args, serviceNames)
}

func (a *app) completeSelectors(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	return a.fromProject(cmd, args, serviceNames, tagNames)
}

func (a *app) completeRuntimes(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	candidates, _ := a.client().Candidates(cmd.Context()) // with no manager there are none
	return each(candidates, func(c fault.Candidate) string { return c.Runtime }), cobra.ShellCompDirectiveNoFileComp
}

var (
	completeDirectories = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	completeFiles       = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
)

func completeWords(words ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// first limits a completion to a command's first argument.
func first(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, prefix)
	}
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // no such flag
	}
}
