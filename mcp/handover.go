package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"slices"
	"strconv"

	"github.com/mark3labs/mcp-go/mcp"

	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/words"
)

// LabelVariable labels a server. With agentVariable, it has another build's server stand for the same agent as this one.
const (
	LabelVariable = "KRANZ_MCP_CLIENT"
	agentVariable = "KRANZ_MCP_AGENT_PID"
)

// AgentPID returns the process of the agent that this one serves.
func AgentPID() int {
	if pid, err := strconv.Atoi(os.Getenv(agentVariable)); err == nil {
		return pid
	}
	return os.Getppid()
}

// forwarded is the parameters of a request that may be handed over.
type forwarded struct {
	// URI is a resource's, and the rest is a tool's.
	URI       string          `json:"uri,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Meta      *mcp.Meta       `json:"_meta,omitempty"`
}

// naming returns the same request with another value for its runtime.
func (f forwarded) naming(runtime string) forwarded {
	if f.URI != "" {
		return forwarded{URI: scheme + path.Join("runtimes", runtime, path.Base(f.URI))}
	}
	f.Arguments = withArgument(f.Arguments, "runtime", runtime)
	return f
}

// answer encodes the outcome of a request. If that has met another build's
// runtime, the runtime's own copy of kranz is asked the same, and answers instead.
func (c *call) answer(ctx context.Context, data any, failure error, method mcp.MCPMethod, params forwarded) (text []byte, failed bool, err error) {
	if other, ok := errors.AsType[*checkout.OtherBuild](failure); ok {
		if path.IsAbs(c.runtime) {
			params = params.naming(other.Runtime) // the name is in the header, so every build knows its runtime by it
		}
		text, failed, err = c.handOver(other, method, params)
		if err == nil {
			return bytes.TrimSpace(other.Annotate(text)), failed, nil
		}
		failure = fault.New(fault.RuntimeUnavailable, "%v, which cannot answer this: %v", other, err).WithHint("Ask the user: %s.", other.Advice())
	}
	if c.project != nil {
		failure = c.project.ExplainAbsence(ctx, failure)
	}
	e := c.envelope(data, failure)
	text, err = words.AppendJSON(nil, e)
	return text, e.Error != nil, err
}

// reply is any message from the copy.
type reply struct {
	Method string
	Error  *struct{ Message string }
	Result struct {
		// Content is a tool's, and Contents a resource's.
		Content, Contents []struct{ Text string }
		IsError           bool
	}
}

// handOver runs a server for one request. It needs none that lasts: tokens and cursors are good in any.
func (c *call) handOver(other *checkout.OtherBuild, method mcp.MCPMethod, params forwarded) (text []byte, failed bool, err error) {
	cmd := other.Rerun(c.waiting, c.commandLine)
	cmd.Env = append(os.Environ(), LabelVariable+"="+c.client.Label, agentVariable+"="+strconv.Itoa(c.client.AgentPID))
	if params.Meta != nil {
		// The rest may offer elicitation, for which the copy does not live long enough.
		params.Meta = &mcp.Meta{ProgressToken: params.Meta.ProgressToken}
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	// A server whose input closes gives up its waits, finishes the rest and exits.
	cmd.Cancel = func() error { return in.Close() }
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, false, err
	}
	defer func() { go cmd.Wait() }() //nolint:errcheck // it has answered, or the error says that it has not

	err = json.NewEncoder(in).Encode(mcp.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(1), Request: mcp.Request{Method: string(method)}, Params: params,
	})
	for messages := json.NewDecoder(out); err == nil; {
		var raw json.RawMessage
		var r reply
		err = errors.Join(messages.Decode(&raw), json.Unmarshal(raw, &r))
		switch texts := slices.Concat(r.Result.Content, r.Result.Contents); {
		case r.Method != "":
			c.transport.send(raw) // progress, under the client's own token
		case r.Error != nil:
			return nil, false, errors.New(r.Error.Message)
		case len(texts) > 0:
			return []byte(texts[0].Text), r.Result.IsError, nil
		}
	}
	return nil, false, err
}
