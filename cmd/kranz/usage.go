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
	names := func(cmd *cobra.Command) []string { return each(subcommands(cmd), (*cobra.Command).Name) }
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
	p, err := a.client().Open(ctx, a.address(), fault.Discard)
	if err != nil {
		return unknown
	}
	project, err := p.Config(ctx)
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

// arguments checks that a command has from least to most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		name := strings.TrimPrefix(cmd.CommandPath(), "kranz ")
		_, wanted, _ := strings.Cut(cmd.Use, " ")
		switch {
		case len(args) < least:
			return fault.New(fault.InvalidArguments, "%s needs %s", name, wanted).WithHint("%s", helpHint(cmd, ""))
		case len(args) > most:
			return fault.New(fault.InvalidArguments, "%s does not take the argument %q", name, args[most]).WithHint("%s", helpHint(cmd, ""))
		}
		return nil
	}
}

// splitAtDash returns a command's arguments before --, and those after it.
func splitAtDash(cmd *cobra.Command, args []string) (before, after []string) {
	if at := cmd.ArgsLenAtDash(); at >= 0 {
		return args[:at], args[at:]
	}
	return args, nil
}

// exclusive refuses a command line that has both of these flags.
func exclusive(cmd *cobra.Command, one, other string) error {
	if cmd.Flags().Changed(one) && cmd.Flags().Changed(other) {
		return fault.New(fault.InvalidArguments, "--%s cannot be combined with --%s", one, other).WithHint("Give one of them.")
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
		return fault.New(fault.UnknownOption, "unknown option %s", option).WithHint("%s", helpHint(cmd, suggestion))
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fault.New(fault.MissingOptionValue, "--%s needs a value", e.GetFlag().Name).WithHint("%s", helpHint(cmd, ""))
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if wrong, ok := errors.AsType[*fault.Error](err); ok {
			return fault.New(wrong.Code, "--%s takes %s, not %q", e.GetFlag().Name, wrong.Message, e.GetValue()).WithHint("%s", helpHint(cmd, ""))
		}
	}
	return fault.New(fault.InvalidArguments, "%v", err).WithHint("%s", helpHint(cmd, ""))
}

// optional returns a command's only argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
