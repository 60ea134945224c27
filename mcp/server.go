// Package mcp is the bridge through which coding agents join the developer's
// runtimes. It is a view of package units over the Model Context Protocol: it
// decodes arguments, finds the project that a call means, and words and bounds
// the answer for a model. It decides nothing about services.
package mcp

import (
	"cmp"
	"context"
	"io"
	"log"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/server"

	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/record"
)

// Options are what the server's command line and environment say.
type Options struct {
	// Address holds the global options. A directory, file or runtime in it pins the server.
	Address checkout.Address
	// ReadOnly offers only the tools that change nothing.
	ReadOnly bool
	// Label tells this server apart in the list of a runtime's clients.
	// Without it, the server takes the name that its client gives.
	Label string
	// AgentPID is the process that has launched the server.
	AgentPID int
	Version  string
	// CommandLine is the arguments that started this server. A runtime's own copy of kranz is started with the same.
	CommandLine []string
}

const instructions = `kranz runs the developer's local services and actions. You share them with the developer and other agents, and they outlive this connection.
Use these tools instead of starting a server, reading its logs or killing a process from a shell. Read freely; change things only when asked. What somebody else started or stopped is theirs.
Calls go to the project in which this server was launched. If you work elsewhere, as in a git worktree, pass that absolute path as runtime.
After editing code, check says whether it works. why says what is wrong in one call, also with a server that is up and prints errors. Prefer a declared action (action_list) to your own command. detail:true gives whole shapes, which are large. A failure's error.hint names the next call.`

// bridge is what the calls of one connection share.
type bridge struct {
	client      *units.Client
	home        *home
	tools       []tool
	transport   *transport
	commandLine []string
	// met is done at the first call, which labels the client unless it is labelled.
	met      sync.Once
	labelled bool
}

// Serve answers the requests on in until it closes or ctx ends. Diagnostics go to errOut.
func Serve(ctx context.Context, o Options, in io.Reader, out, errOut io.Writer) error {
	client := units.New(units.Options{
		Surface: record.MCP, Label: cmp.Or(o.Label, "Kranz MCP"), AgentPID: o.AgentPID, Version: o.Version,
		Policy: units.Policy{JoinsOnly: true, Tokens: true, ConfirmsStops: true, Confined: pins(o.Address)},
	})
	defer client.Close()
	b := &bridge{
		client: client, home: newHome(ctx, client, o.Address), commandLine: o.CommandLine, labelled: o.Label != "",
		tools:     slices.DeleteFunc(allTools(o.ReadOnly), func(t tool) bool { return o.ReadOnly && t.effect != reads }),
		transport: &transport{out: out, log: log.New(errOut, "kranz mcp: ", 0)},
	}
	s := server.NewMCPServer("kranz", o.Version,
		server.WithInstructions(instructions),
		server.WithToolCapabilities(false),
		server.WithResourceCapabilities(false, false),
		server.WithRecovery(),
		server.WithResourceRecovery(),
		server.WithHooks(transportHooks()),
	)
	for _, t := range b.tools {
		s.AddTool(t.declaration(), b.handler(t))
	}
	b.addResources(s)
	return b.transport.serve(ctx, s, in)
}

// offered returns the tool of this name, or nil if the server does not offer it.
func (b *bridge) offered(name string) *tool {
	if at := slices.IndexFunc(b.tools, func(t tool) bool { return t.name == name }); at >= 0 {
		return &b.tools[at]
	}
	return nil
}
