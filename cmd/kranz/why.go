package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"kranz/translate/ansi"
	"kranz/units"
	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/report"
)

func (a *app) whyCommand() *cobra.Command {
	var since time.Time
	cmd := &cobra.Command{
		Use:   "why [SELECTOR...]",
		Short: "Explain why services are not well",
		Long: `For each service that is not well, show the chain to the root cause, the
culprit's last errors and lines, and the command to try next. For each that is
up, show the errors that are not mended, with repeats counted.`,
		Example: "  kranz why\n  kranz why api",
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			explanations, err := p.Why(ctx, report.WhyQuery{Selectors: selectors, Since: since})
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
	cmd.Flags().Var(sinceValue(&since, fault.InvalidSince), "since", "all errors newer than a `DURATION` or an RFC 3339 time, also mended ones")
	return cmd
}

// printExplanations leaves out a first line that would only repeat the headline above it.
func printExplanations(out *stream, explanations []assess.Explanation, headline string) {
	printLines(out, assess.Text(explanations, headline, time.Now()))
}

func printLines(out *stream, lines []assess.Line) {
	for _, line := range lines {
		clean := plain
		if line.Quoted {
			clean = ansi.Plain // a stack trace keeps its tabs
		}
		text := out.paint(phraseStyle(line.Lead), line.Lead.Text)
		for _, phrase := range line.Phrases {
			text += out.paint(phraseStyle(phrase), clean(phrase.Text))
		}
		out.line("%s", text)
	}
}

func phraseStyle(phrase assess.Phrase) style {
	if phrase.Muted {
		return dim
	}
	return styleOf(string(phrase.Tone))
}
