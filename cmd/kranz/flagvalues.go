package main

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kranz/units"
)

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
