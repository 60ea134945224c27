package main

import (
	"slices"
	"strings"

	"kranz/units/lists"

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
	var all bool
	help := &cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "Show a command's usage and examples",
		Example: "  kranz help up\n  kranz help actions run\n  kranz help --all",
		ValidArgsFunction: func(cmd *cobra.Command, words []string, _ string) ([]string, cobra.ShellCompDirective) {
			topic, _ := find(cmd, words) // the nearest will do
			return lists.Map(subcommands(topic), (*cobra.Command).Name), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, words []string) error {
			topic, err := find(cmd, words)
			if err != nil {
				return err
			}
			if all && !a.json {
				printHelp(a.out, topic)
				return nil
			}
			return topic.Help()
		},
	}
	help.Flags().BoolVar(&all, "all", false, "list every command, and the global options")
	return help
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

// printEverydayHelp is the help of kranz itself, which fits a screen of 80 by 24.
func printEverydayHelp(out *stream, root *cobra.Command) {
	out.line("%s\n", root.Long)
	out.line("%s kranz [OPTIONS] COMMAND ...\n", out.paint(bold, "Usage:"))
	out.line("%s\n%s", out.paint(bold, everyDay), commandList(root, everyDay))
	out.line("`kranz help COMMAND` has more on each, with examples.")
	out.line("`kranz help --all` lists every command, and options such as -C and --json.")
}

func commandList(cmd *cobra.Command, group string) string {
	var list strings.Builder
	for _, sub := range subcommands(cmd) {
		if sub.GroupID == group {
			list.WriteString("  " + pad(sub.Name(), 12) + sub.Short + "\n")
		}
	}
	return list.String()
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
		section(group.Title, commandList(cmd, group.ID))
	}
	if !cmd.HasParent() {
		section("Global options:", cmd.LocalFlags().FlagUsagesWrapped(columns))
		out.line("\n`kranz help COMMAND` has more on each.")
		return
	}
	section("Options:", cmd.LocalFlags().FlagUsagesWrapped(columns))
	out.line("\n`kranz help --all` lists the global options, such as -p, -C, -f and --json.")
}

// wrap fills each paragraph of text to a width.
func wrap(text string, columns int) string {
	return strings.Join(lists.Map(strings.Split(text, "\n\n"), func(paragraph string) string {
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
