package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func (a *app) manCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "gen-man DIR",
		Short:   "Write the manual page, kranz.1",
		Example: "  kranz gen-man ~/.local/share/man/man1",
		Hidden:  true,
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := a.path(filepath.Join(args[0], "kranz.1"))
			if err != nil {
				return err
			}
			// The page is for packages, so everyone may read it.
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, []byte(manPage(cmd.Root())), 0o644); err != nil {
				return err
			}
			return a.say(struct {
				Path string `json:"path"`
			}{path}, "Wrote %s.", plain(path))
		},
	}
}

// roff escapes text, and keeps its lines from being read as requests.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "\n\n", "\n.PP\n\\&", "\n", "\n\\&").Replace(text)
}

func manPage(root *cobra.Command) string {
	page := []string{
		fmt.Sprintf(`.TH KRANZ 1 "" "kranz %s" "User Commands"`, currentBuild().Version),
		".SH NAME", `kranz \- ` + strings.ToLower(root.Short),
		".SH SYNOPSIS", roff("kranz [OPTIONS] [COMMAND] [ARGS]"),
		".SH DESCRIPTION",
	}
	var describe func(cmd *cobra.Command)
	describe = func(cmd *cobra.Command) {
		page = append(page, roff(description(cmd)))
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(f)
			name := strings.TrimSpace("--" + f.Name + " " + value)
			if f.Shorthand != "" {
				name = "-" + f.Shorthand + ", " + name
			}
			page = append(page, ".TP", `\fB`+roff(name)+`\fR`, roff(usage))
		})
		if page = append(page, ".PP", ".EX", roff(cmd.Example), ".EE"); !cmd.HasParent() {
			page = append(page, ".SH COMMANDS")
		}
		for _, sub := range subcommands(cmd) {
			page = append(page, `.SS "`+roff(cmd.CommandPath()+" "+sub.Use)+`"`)
			describe(sub)
		}
	}
	describe(root)
	page = append(page, ".SH EXIT STATUS",
		"0 success, 1 failure, 2 usage, 3 configuration, 4 not found, 5 conflict, 6 unavailable.",
		".SH SEE ALSO", ".BR systemctl (1),", ".BR journalctl (1)", ".PP", "The packages install the full manual in /usr/share/doc/kranz.")
	return strings.Join(page, "\n") + "\n"
}
