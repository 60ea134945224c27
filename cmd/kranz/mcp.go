package main

import (
	"os"

	"github.com/spf13/cobra"

	"kranz/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var readOnly bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve coding agents over MCP on stdio",
		Long: `Serve the Model Context Protocol on stdin and stdout. One registration serves
all projects; -C, -f, --override or -p pins it to one. $KRANZ_MCP_CLIENT labels
it in the list of clients.`,
		Example: "  claude mcp add --scope user kranz -- kranz mcp\n  codex mcp add kranz -- kranz mcp --read-only",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.textOnly("mcp"); err != nil {
				return err
			}
			options := mcp.Options{Address: a.address(), ReadOnly: readOnly, Label: os.Getenv("KRANZ_MCP_CLIENT"), Version: currentBuild().Version, CommandLine: os.Args[1:]}
			return mcp.Serve(cmd.Context(), options, a.in, a.out.raw, a.err.raw)
		},
	}
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "offer only the tools that change nothing")
	return cmd
}
