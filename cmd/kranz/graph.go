package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/words"
)

type graphNode struct {
	Name      string   `json:"name"`
	DependsOn []string `json:"depends_on"`
}

func (a *app) graphCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:     "graph",
		Short:   "Show how the services depend on each other",
		Long:    "Show the services as a tree, each under what it depends on.",
		Example: "  kranz graph\n  kranz graph --format dot | dot -Tsvg > graph.svg",
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if format != "" && (a.json || cmd.Flags().Changed("output")) && a.json != (format == "json") {
				return fault.New(fault.InvalidOutput, "--format %s contradicts the output format", format).WithHint("Give one of them.")
			}
			a.json = a.json || format == "json"
			return nil
		},
		RunE: a.onConfig(func(_ context.Context, _ *units.Project, project *config.Project) error {
			nodes := lists.Map(project.Services, func(s config.Service) graphNode { return graphNode{s.Name, lists.OrEmpty(s.Dependencies())} })
			return a.show(nodes, func() {
				if format == "dot" {
					printDot(a.out, nodes)
				} else {
					printGraph(a.out, nodes)
				}
			})
		}),
	}
	addChoiceFlag(cmd, &format, "format", "`FORMAT`: text (the default), json or dot", "text", "json", "dot")
	return cmd
}

// printGraph unfolds each service once, so the tree is no longer than the graph has edges.
func printGraph(out *stream, nodes []graphNode) {
	var roots []string
	dependents, unfolded := map[string][]string{}, map[string]bool{}
	for _, node := range nodes {
		if len(node.DependsOn) == 0 {
			roots = append(roots, node.Name)
		}
		for _, dependency := range node.DependsOn {
			dependents[dependency] = append(dependents[dependency], node.Name)
		}
	}
	words.Tree(roots, func(branch, name string) []string {
		if unfolded[name] {
			out.line("%s%s%s", branch, plain(name), out.paint(dim, " (see above)"))
			return nil
		}
		unfolded[name] = true
		out.line("%s%s", branch, plain(name))
		return dependents[name]
	})
}

func printDot(out *stream, nodes []graphNode) {
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	quote := func(name string) string { return `"` + escaper.Replace(plain(name)) + `"` }
	out.line("digraph kranz {")
	for _, node := range nodes {
		out.line("  %s;", quote(node.Name))
		for _, dependency := range node.DependsOn {
			out.line("  %s -> %s;", quote(dependency), quote(node.Name))
		}
	}
	out.line("}")
}
