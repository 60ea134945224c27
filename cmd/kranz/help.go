package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) helpCommand() *cobra.Command {
	find := func(cmd *cobra.Command, words []string) (*cobra.Command, error) {
		topic, rest, err := cmd.Root().Find(words)
		if err == nil && topic.HasSubCommands() {
			err = noSubcommand(topic, rest)
		}
		return topic, err
	}
	return &cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "Show a command's usage and examples",
		Example: "  kranz help up\n  kranz help actions run",
		ValidArgsFunction: func(cmd *cobra.Command, words []string, _ string) ([]string, cobra.ShellCompDirective) {
			topic, _ := find(cmd, words) // the nearest will do
			return each(subcommands(topic), (*cobra.Command).Name), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, words []string) error {
			topic, err := find(cmd, words)
			if err != nil {
				return err
			}
			return topic.Help()
		},
	}
}

func subcommands(cmd *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(cmd.Commands()), func(sub *cobra.Command) bool { return sub.Hidden })
}

// description returns a command's help text as whole sentences.
func description(cmd *cobra.Command) string {
	if cmd.Long != "" {
		return cmd.Long
	}
	return cmd.Short + "."
}

// synopsis returns the ways to call a command.
func synopsis(cmd *cobra.Command) []string {
	_, args, _ := strings.Cut(cmd.Use, " ")
	lines := []string{strings.TrimSpace(cmd.CommandPath() + " [OPTIONS] " + args)}
	if cmd.HasSubCommands() {
		lines = append(lines, cmd.CommandPath()+" COMMAND ...")
	}
	return lines
}

func printHelp(out *stream, cmd *cobra.Command) {
	columns := 80
	section := func(title, body string) {
		if body != "" {
			out.line("\n%s\n%s", out.paint(bold, title), strings.TrimRight(body, "\n"))
		}
	}
	out.line("%s", wrap(description(cmd), columns))
	section("Usage:", "  "+strings.Join(synopsis(cmd), "\n  "))
	if len(cmd.Aliases) > 0 {
		section("Alias:", "  "+strings.Join(cmd.Aliases, ", "))
	}
	section("Examples:", cmd.Example)
	for _, group := range append(cmd.Groups(), &cobra.Group{Title: "Commands:"}) {
		var body strings.Builder
		for _, sub := range subcommands(cmd) {
			if sub.GroupID == group.ID {
				body.WriteString("  " + pad(sub.Name(), 12) + sub.Short + "\n")
			}
		}
		section(group.Title, body.String())
	}
	if !cmd.HasParent() {
		section("Global options:", cmd.LocalFlags().FlagUsagesWrapped(columns))
		out.line("\n`kranz help COMMAND` has more on each.")
		return
	}
	section("Options:", cmd.LocalFlags().FlagUsagesWrapped(columns))
	out.line("\n`kranz help` lists the global options, such as -p, -C, -f and --json.")
}

// wrap fills each paragraph of text to a width.
func wrap(text string, columns int) string {
	return strings.Join(each(strings.Split(text, "\n\n"), func(paragraph string) string {
		var lines []string
		for word := range strings.FieldsSeq(paragraph) {
			if last := len(lines) - 1; last >= 0 && width(lines[last]+" "+word) <= columns {
				lines[last] += " " + word
			} else {
				lines = append(lines, word)
			}
		}
		return strings.Join(lines, "\n")
	}), "\n\n")
}
