package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"kranz/units"
)

func (a *app) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "why [SELECTOR...]",
		Short: "Explain why services are not well",
		Long: `For each service that is not well, show the chain to the root cause, the
culprit's last lines and the command to try next.`,
		Example:           "  kranz why\n  kranz why api",
		ValidArgsFunction: a.completeSelectors,
		RunE: a.onProject(func(ctx context.Context, p *units.Project, selectors []string) error {
			explanations, err := p.Why(ctx, selectors)
			if err != nil {
				return err
			}
			switch {
			case len(explanations) > 0:
				return a.show(explanations, func() { printExplanations(a.out, explanations, "") })
			case len(selectors) > 0:
				return a.say(explanations, "Nothing is wrong with %s.", joined(selectors))
			}
			return a.say(explanations, "Nothing is wrong.")
		}),
	}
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
		root := e.Chain[len(e.Chain)-1].Service
		if explained[root] {
			continue
		}
		explained[root] = true
		if e.ProbeError != "" {
			out.line("  Last probe: %s", plain(e.ProbeError))
		}
		if len(e.LastLines) > 0 {
			out.line("  Last lines of %s:", plain(e.LastLinesOf))
		}
		for _, line := range e.LastLines {
			out.line("  %s %s", out.paint(dim, "│"), units.Plain(line))
		}
		out.line("  %s", plain(e.Hint.String()))
	}
}
