package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kranz/translate/config"
	"kranz/units"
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
		return units.Errorf("invalid_output", "%s has no JSON output", what).WithHint("Leave out --json.")
	}
	return nil
}

func helpHint(cmd *cobra.Command, suggestion string) string {
	return strings.TrimSpace(suggestion + " `" + cmd.CommandPath() + " --help` shows the usage.")
}

// noSubcommand is the argument check of a command whose only arguments are its subcommands.
func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	word := args[0]
	hint := helpHint(cmd, config.Suggest(word, each(subcommands(cmd), (*cobra.Command).Name)))
	if cmd.HasParent() {
		return units.Errorf("unknown_subcommand", "%s has no subcommand %q", cmd.Name(), word).WithHint("%s", hint)
	}
	if looksLikeFile(word) {
		hint = "To use a configuration file, run `kranz -f " + config.QuoteWords(args[:1]) + "`."
	}
	return units.Errorf("unknown_command", "unknown command %q", word).WithHint("%s", hint)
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
			return units.Errorf("invalid_arguments", "%s needs %s", name, wanted).WithHint("%s", helpHint(cmd, ""))
		case len(args) > most:
			return units.Errorf("invalid_arguments", "%s does not take the argument %q", name, args[most]).WithHint("%s", helpHint(cmd, ""))
		}
		return nil
	}
}

// exclusive refuses a command line that has both of these flags.
func exclusive(cmd *cobra.Command, one, other string) error {
	if cmd.Flags().Changed(one) && cmd.Flags().Changed(other) {
		return units.Errorf("invalid_arguments", "--%s cannot be combined with --%s", one, other).WithHint("Give one of them.")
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
		return units.Errorf("unknown_option", "unknown option %s", option).WithHint("%s", helpHint(cmd, suggestion))
	}
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		suggestion := ""
		if e.GetSpecifiedName() == "f" && cmd.Flags().Lookup("follow") != nil {
			suggestion = "-f is --config; to follow, use --follow."
		}
		return units.Errorf("missing_option_value", "--%s needs a value", e.GetFlag().Name).WithHint("%s", helpHint(cmd, suggestion))
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if wrong, ok := errors.AsType[*units.Error](err); ok {
			return units.Errorf(wrong.Code, "--%s takes %s, not %q", e.GetFlag().Name, wrong.Message, e.GetValue()).WithHint("%s", helpHint(cmd, ""))
		}
	}
	return units.Errorf("invalid_arguments", "%v", err).WithHint("%s", helpHint(cmd, ""))
}

// checked is a flag whose bad values fail with a code of their own.
type checked[T any] struct {
	into  *T
	parse func(string) (T, bool)
	// wanted completes "--flag takes".
	code, wanted string
}

func (c checked[T]) Set(text string) error {
	value, ok := c.parse(text)
	if !ok {
		return units.Errorf(c.code, "%s", c.wanted)
	}
	*c.into = value
	return nil
}

func (checked[T]) String() string { return "" }
func (checked[T]) Type() string   { return "value" }

func integerValue(into *int, code, wanted string, valid func(int) bool) pflag.Value {
	return checked[int]{into, func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && valid(n)
	}, code, wanted}
}

func countValue(into *int, code string) pflag.Value {
	return integerValue(into, code, "a number from 1 up", func(n int) bool { return n > 0 })
}

func runValue(into *int) pflag.Value {
	return integerValue(into, "invalid_run", "a run number, or -1 for the newest run", func(n int) bool { return n != 0 })
}

func parseDuration(text string) (time.Duration, bool) {
	d, err := time.ParseDuration(text)
	return d, err == nil && d > 0
}

func durationValue(into *time.Duration) pflag.Value {
	return checked[time.Duration]{into, parseDuration, "invalid_arguments", "a duration such as 30s or 5m"}
}

func sinceValue(into *time.Time, code string) pflag.Value {
	return checked[time.Time]{into, func(text string) (time.Time, bool) {
		if d, ok := parseDuration(text); ok {
			return time.Now().Add(-d), true
		}
		at, err := time.Parse(time.RFC3339, text)
		return at, err == nil
	}, code, "a duration such as 5m, or an RFC 3339 time"}
}

func addChoiceFlag(cmd *cobra.Command, into *string, name, usage string, choices ...string) {
	cmd.Flags().Var(checked[string]{into, func(text string) (string, bool) {
		return text, slices.Contains(choices, text)
	}, "invalid_arguments", "one of " + strings.Join(choices, ", ")}, name, usage)
	completeFlag(cmd, name, completeWords(choices...))
}

// optional returns a command's only argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
