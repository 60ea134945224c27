package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units/fault"
)

// signature is what a command takes. Its usage line, such as "debug SERVICE [-- COMMAND...]", is the
// one place that says so: the check of its arguments and their completion follow from it.
type signature struct {
	// wanted is the part before any --, and placeholder the same without its brackets and dots.
	wanted, placeholder string
	optional, repeats   bool
	// takesCommand says that a command may follow --, and needsCommand that one must.
	takesCommand, needsCommand bool
}

func signatureOf(cmd *cobra.Command) signature {
	_, usage, _ := strings.Cut(cmd.Use, " ")
	wanted, rest, _ := strings.Cut(usage, " ")
	return signature{
		wanted: wanted, placeholder: strings.NewReplacer("[", "", "]", "", "...", "").Replace(wanted),
		optional: strings.HasSuffix(wanted, "]"), repeats: strings.Contains(wanted, "..."),
		takesCommand: strings.Contains(rest, "COMMAND"), needsCommand: strings.HasPrefix(rest, "-- COMMAND"),
	}
}

// checkArguments is the check of each command that has none of its own.
func checkArguments(cmd *cobra.Command, args []string) error {
	s := signatureOf(cmd)
	if s.takesCommand {
		names, words := splitAtDash(cmd, args)
		dashed := cmd.ArgsLenAtDash() >= 0
		switch {
		case !dashed && len(args) > 1 && !s.repeats:
			guess := fmt.Sprintf("Did you mean `%s %s -- %s`?", cmd.CommandPath(), config.QuoteWords(args[:1]), config.QuoteWords(args[1:]))
			return fault.New(fault.MissingCommand, "%s needs -- before the command", nameOf(cmd)).WithHint("%s", helpHint(cmd, guess))
		case (dashed || s.needsCommand) && strings.TrimSpace(optional(words)) == "":
			return misuse(cmd, fault.MissingCommand, "%s needs a command after --", nameOf(cmd))
		case len(names) > 1 && !s.repeats:
			return misuse(cmd, fault.InvalidArguments, "%s takes one %s before --", nameOf(cmd), strings.ToLower(s.placeholder))
		}
		args = names
	}
	switch {
	case s.repeats:
		return nil // a call that needs a selector says so itself
	case s.wanted == "" && cmd.HasSubCommands():
		return noSubcommand(cmd, args)
	case s.wanted == "":
		return atMost(0)(cmd, args)
	case len(args) == 0 && !s.optional:
		return misuse(cmd, fault.InvalidArguments, "%s needs %s", nameOf(cmd), s.wanted)
	}
	return atMost(1)(cmd, args)
}

func atMost(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > count {
			return misuse(cmd, fault.InvalidArguments, "%s does not take the argument %q", nameOf(cmd), args[count])
		}
		return nil
	}
}

func nameOf(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "kranz ") }

// splitAtDash returns a command's arguments before --, and those after it.
func splitAtDash(cmd *cobra.Command, args []string) (before, after []string) {
	if at := cmd.ArgsLenAtDash(); at >= 0 {
		return args[:at], args[at:]
	}
	return args, nil
}

// optional returns a command's only argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
