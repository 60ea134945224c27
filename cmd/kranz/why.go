package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kranz/units"
	"kranz/units/fault"
)

func (a *app) whyCommand() *cobra.Command {
	var since time.Time
	cmd := &cobra.Command{
		Use:   "why [SELECTOR...]",
		Short: "Explain why services are not well",
		Long: `For each service that is not well, show the chain to the root cause, the
culprit's last lines and the command to try next. For each that is up, show the
errors that its run has printed, with repeats counted.`,
		Example:           "  kranz why\n  kranz why api",
		ValidArgsFunction: a.completeSelectors,
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			explanations, err := p.Why(ctx, selectors, since)
			if err != nil {
				return err
			}
			session, err := p.Session(ctx)
			switch {
			case err != nil:
				return err
			case len(explanations) > 0:
				return a.show(explanations, func() { printExplanations(a.out, explanations, "") })
			case session == nil:
				return a.say(explanations, "Nothing is running.")
			case len(selectors) > 0:
				return a.say(explanations, "Nothing is wrong with %s.", joined(selectors))
			}
			return a.say(explanations, "Nothing is wrong.")
		}),
	}
	cmd.Flags().Var(sinceValue(&since, fault.InvalidSince), "since", "errors newer than a `DURATION` or an RFC 3339 time (default 5m)")
	return cmd
}

// printExplanations gives the evidence for each root cause once, however many services it holds up.
// It leaves out a first line that would only repeat the headline above it.
func printExplanations(out *stream, explanations []units.Explanation, headline string) {
	explained := map[string]bool{}
	for i, e := range explanations {
		repeats := i == 0 && headline == e.Chain[0].Service+" "+e.Chain[0].Summary
		if !repeats && (i > 0 || headline != "") {
			out.line("")
		}
		for depth, link := range e.Chain {
			if depth == 0 && repeats {
				continue
			}
			lead := ""
			if depth > 0 {
				lead = strings.Repeat("   ", depth-1) + "└─ "
			}
			out.line("%s%s %s", lead, out.paint(styleOf(string(link.Phase)), plain(link.Service)), plain(link.Summary))
		}
		printProblems(out, e)
		root := e.Chain[len(e.Chain)-1].Service
		if explained[root] {
			continue
		}
		explained[root] = true
		if e.ProbeError != "" {
			out.line("  Last probe: %s", plain(e.ProbeError))
		}
		printCrashes(out, e)
		e.LastLines = unquoted(e)
		if len(e.LastLines) > 0 {
			out.line("  Last lines of %s:", plain(e.LastLinesOf))
		}
		printQuote(out, e.LastLines)
		out.line("  %s", plain(e.Hint.String()))
	}
}

// printCrashes gives crashes in a row that ended alike once, and leaves out lines that follow anyway.
func printCrashes(out *stream, e units.Explanation) {
	for rest := e.Crashes; len(rest) > 0; {
		first := rest[0]
		alike := 1
		for alike < len(rest) && rest[alike].Message == first.Message && slices.Equal(rest[alike].LastLines, first.LastLines) {
			alike++
		}
		last := rest[alike-1]
		rest = rest[alike:]
		runs := fmt.Sprint("Run ", first.Run)
		if alike > 1 {
			runs = fmt.Sprintf("Runs %d to %d each", first.Run, last.Run)
		}
		out.line("  %s %s, %s ago.", runs, plain(first.Message), age(last.At))
		if !slices.Equal(first.LastLines, e.LastLines) {
			printQuote(out, first.LastLines)
		}
	}
}

func printQuote(out *stream, lines []string) {
	for _, line := range lines {
		out.line("  %s %s", out.paint(dim, "│"), units.Plain(line))
	}
}
