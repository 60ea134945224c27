package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kranz/contrib/docs"
)

func TestTheReferenceHasEveryCommandAndFlag(t *testing.T) {
	root := commandTree()
	text := ""
	for _, group := range root.Groups() {
		text += "\n### " + strings.TrimSuffix(group.Title, ":") + "\n\n| Command | Does | Flags |\n|---|---|---|\n"
		for _, cmd := range subcommands(root) {
			if cmd.GroupID == group.ID {
				text += commandRows(cmd)
			}
		}
	}
	docs.Generated(t, "../../docs/cli.md", text)
}

// commandRows leaves out a command that only stands for its default, as `logs` does for `logs show`.
func commandRows(cmd *cobra.Command) string {
	rows := ""
	isDefault := func(sub *cobra.Command) bool { return strings.HasSuffix(sub.Short, "(the default)") }
	if !slices.ContainsFunc(cmd.Commands(), isDefault) {
		var flags []string
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			name := "`--" + f.Name + "`"
			if f.Shorthand != "" {
				name = "`-" + f.Shorthand + "`/" + name
			}
			flags = append(flags, name)
		})
		usage := strings.TrimPrefix(cmd.Parent().CommandPath()+" "+cmd.Use, "kranz ")
		rows = fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(usage, "|", `\|`), cmd.Short, strings.Join(flags, " "))
	}
	for _, sub := range subcommands(cmd) {
		rows += commandRows(sub)
	}
	return rows
}
