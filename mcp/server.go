// Package mcp is the bridge through which coding agents join the developer's
// runtimes. It is a view of package units over the Model Context Protocol.
package mcp

import (
	"context"
	"io"

	"github.com/mark3labs/mcp-go/server"

	"kranz/units"
)

// Options are what the server's command line and environment say.
type Options struct {
	// Address holds the global options. Any that is set pins the server.
	Address units.Address
	// ReadOnly offers only the tools that change nothing.
	ReadOnly bool
	// Label tells this server apart in the list of a runtime's clients.
	Label   string
	Version string
}

// Serve answers the requests on in until it closes or ctx ends.
func Serve(ctx context.Context, o Options, in io.Reader, out, _ io.Writer) error {
	return server.NewStdioServer(server.NewMCPServer("kranz", o.Version)).Listen(ctx, in, out)
}
