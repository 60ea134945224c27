package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/lists"
)

// asksForJSON reads the output format off a command line that may not parse.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for i, arg := range args {
		if arg == "--json" || arg == "--json=true" || arg == "--output=json" || arg == "json" && i > 0 && args[i-1] == "--output" {
			return true
		}
	}
	return false
}

// textOnly refuses JSON output for something that has none.
func (a *app) textOnly(what string) error {
	if a.json {
		return fault.New(fault.InvalidOutput, "%s has no JSON output", what).WithHint("Leave out --json.")
	}
	return nil
}

func helpHint(cmd *cobra.Command, suggestion string) string {
	if !cmd.HasParent() {
		return strings.TrimSpace(suggestion + " `kranz help --all` lists the commands and options.")
	}
	return strings.TrimSpace(suggestion + " `" + cmd.CommandPath() + " --help` shows the usage.")
}

// misuse is an error whose hint is where to find the command's usage.
func misuse(cmd *cobra.Command, code fault.Code, format string, args ...any) error {
	return fault.New(code, format, args...).WithHint("%s", helpHint(cmd, ""))
}

// noSubcommand is the argument check of a command whose only arguments are its subcommands.
func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	word := args[0]
	hint := helpHint(cmd, suggestCommand(cmd, word))
	if cmd.HasParent() {
		return fault.New(fault.UnknownSubcommand, "%s has no subcommand %q", cmd.Name(), word).WithHint("%s", hint)
	}
	if looksLikeFile(word) {
		hint = "To use a configuration file, run `kranz -f " + config.QuoteWords(args[:1]) + "`."
	}
	return fault.New(fault.UnknownCommand, "unknown command %q", word).WithHint("%s", hint)
}

// suggestCommand guesses what was meant by a word that is not a subcommand of cmd.
func suggestCommand(cmd *cobra.Command, word string) string {
	names := func(cmd *cobra.Command) []string { return lists.Map(subcommands(cmd), (*cobra.Command).Name) }
	var families []string
	for _, sub := range subcommands(cmd) {
		if slices.Contains(names(sub), word) {
			families = append(families, "`"+sub.CommandPath()+" "+word+"`")
		}
	}
	if len(families) > 0 {
		return "Did you mean " + strings.Join(families, " or ") + "?"
	}
	suggestion := config.Suggest(word, names(cmd))
	if suggestion == "" && slices.Contains(names(cmd), "info") {
		return "Did you mean `" + cmd.CommandPath() + " info " + config.QuoteWords([]string{word}) + "`?"
	}
	return suggestion
}

// suggestRunning gives the error about an unknown command a better hint, if the project has an action or a service of that name.
func (a *app) suggestRunning(ctx context.Context, word string, unknown error) error {
	project, err := a.quietConfig(ctx)
	if err != nil {
		return unknown
	}
	var ways []string
	if project.Service(word) != nil {
		ways = append(ways, "`kranz start "+config.QuoteWords([]string{word})+"`")
	}
	for _, action := range project.Actions() {
		if word == action.Name || word == action.ID() {
			ways = append(ways, "`kranz actions run "+config.QuoteWords([]string{action.ID()})+"`")
		}
	}
	if ways == nil {
		return unknown
	}
	return fault.New(fault.UnknownCommand, "unknown command %q", word).WithHint("To run the project's %s, use %s.", word, strings.Join(ways, " or "))
}

func looksLikeFile(word string) bool {
	info, err := os.Stat(word)
	return err == nil && info.Mode().IsRegular() || slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(word))
}

// exclusive refuses a command line that has one flag together with any of some others.
func exclusive(cmd *cobra.Command, one string, others ...string) error {
	if at := slices.IndexFunc(others, cmd.Flags().Changed); at >= 0 && cmd.Flags().Changed(one) {
		return fault.New(fault.InvalidArguments, "--%s cannot be combined with --%s", one, others[at]).WithHint("Give one of them.")
	}
	return nil
}

// flagError gives a failure to parse flags its code and hint.
func flagError(cmd *cobra.Command, err error) error {
	if !cmd.HasParent() && cmd.Flags().NArg() > 0 {
		return noSubcommand(cmd, cmd.Flags().Args())
	}
	if e, ok := errors.AsType[*pflag.NotExistError](err); ok {
		option, suggestion := "-"+e.GetSpecifiedName(), ""
		if e.GetSpecifiedShortnames() == "" {
			var options []string
			cmd.Flags().VisitAll(func(f *pflag.Flag) { options = append(options, "--"+f.Name) })
			option = "-" + option
			suggestion = config.Suggest(option, options)
		}
		if strings.Contains(cmd.Use, " -- ") {
			suggestion = strings.TrimSpace(suggestion + " The command and its options go after `--`.")
		}
		return fault.New(fault.UnknownOption, "unknown option %s", option).WithHint("%s", helpHint(cmd, suggestion))
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return misuse(cmd, fault.MissingOptionValue, "--%s needs a value", e.GetFlag().Name)
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if wrong, ok := errors.AsType[*fault.Error](err); ok {
			return misuse(cmd, wrong.Code, "--%s takes %s, not %q", e.GetFlag().Name, wrong.Message, e.GetValue())
		}
	}
	return misuse(cmd, fault.InvalidArguments, "%v", err)
}

// withoutSelectors refuses selectors beside a flag that stands for all services or for none.
func withoutSelectors(flag string, given bool, selectors []string) error {
	if given && len(selectors) > 0 {
		return fault.New(fault.InvalidArguments, "%s takes no selectors", flag).WithHint("Leave out one or the other.")
	}
	return nil
}
