package main

import (
	"os"

	"github.com/spf13/cobra"

	"kranz/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var readOnly, hook bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve coding agents over MCP on stdio",
		Long: `Serve the Model Context Protocol on stdin and stdout. One registration serves
all projects; -C, -f, --override or -p pins it to one. $KRANZ_MCP_CLIENT labels
it, in place of the name that its client gives.

With --hook, answer one call of a Claude Code hook instead, with what runs or has
newly gone wrong in the agent's directory. That always exits 0.`,
		Example: "  claude mcp add --scope user kranz -- kranz mcp\n  codex mcp add kranz -- kranz mcp --read-only",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.textOnly("mcp"); err != nil {
				return err
			}
			options := mcp.Options{
				Address: a.address(), ReadOnly: readOnly, Label: os.Getenv(mcp.LabelVariable), AgentPID: mcp.AgentPID(),
				Version: currentBuild().Version, CommandLine: os.Args[1:],
			}
			if !hook {
				return mcp.Serve(cmd.Context(), options, a.in, a.out.raw, a.err.raw)
			}
			// A hook that fails would interrupt the agent. Its stderr goes only to the client's debug log.
			if err := mcp.Hook(cmd.Context(), options, a.in, a.out.raw); err != nil {
				a.tellNow(plain(err.Error()))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "offer only the tools that change nothing")
	cmd.Flags().BoolVar(&hook, "hook", false, "answer the Claude Code hook whose input is on stdin")
	return cmd
}
