package main

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/words"
)

// checked is a flag whose bad values fail with a code of their own.
type checked[T any] struct {
	into  *T
	parse func(string) (T, bool)
	code  fault.Code
	// wanted completes "--flag takes".
	wanted string
}

func (c checked[T]) Set(text string) error {
	value, ok := c.parse(text)
	if !ok {
		return fault.New(c.code, "%s", c.wanted)
	}
	*c.into = value
	return nil
}

func (checked[T]) String() string { return "" }
func (checked[T]) Type() string   { return "value" }

func integerValue(into *int, code fault.Code, wanted string, valid func(int) bool) pflag.Value {
	return checked[int]{into, func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && valid(n)
	}, code, wanted}
}

func naturalValue(into *int, code fault.Code, wanted string) pflag.Value {
	return integerValue(into, code, wanted, func(n int) bool { return n >= 0 })
}

func countValue(into *int, code fault.Code) pflag.Value {
	return integerValue(into, code, "a number from 1 up", func(n int) bool { return n > 0 })
}

func runValue(into *int) pflag.Value {
	return integerValue(into, fault.InvalidRun, "a run number, or -1 for the newest run", func(n int) bool { return n != 0 })
}

func parseDuration(text string) (time.Duration, bool) {
	d, ok := words.ParseDuration(text)
	return d, ok && d > 0
}

func durationValue(into *time.Duration) pflag.Value {
	return checked[time.Duration]{into, parseDuration, fault.InvalidArguments, "a duration such as 30s or 5m"}
}

func sinceValue(into *time.Time, code fault.Code) pflag.Value {
	return checked[time.Time]{into, words.ParseTime, code, "a duration such as 5m, or an RFC 3339 time"}
}

func addChoiceFlag(cmd *cobra.Command, into *string, name, usage string, choices ...string) {
	cmd.Flags().Var(checked[string]{into, func(text string) (string, bool) {
		return text, slices.Contains(choices, text)
	}, fault.InvalidArguments, "one of " + strings.Join(choices, ", ")}, name, usage)
	completeFlag(cmd, name, completeWords(choices...))
}

func parseVariables(pairs []string) (vars []config.Var, err error) {
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fault.New(fault.InvalidArguments, "--env takes NAME=VALUE, not %q", pair).WithHint("For an empty value, end it with =.")
		}
		vars = append(vars, config.Var{Name: name, Value: value})
	}
	return vars, nil
}
