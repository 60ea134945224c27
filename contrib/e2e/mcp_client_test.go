package e2e_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kranz/contrib/harness"
)

// mcpPatience turns a call that hangs into a failure.
const mcpPatience = 2 * time.Minute

// mcpAgent is a `kranz mcp` driven by the official SDK, which shares no code with the server.
type mcpAgent struct {
	*sdk.ClientSession
	t        *testing.T
	progress chan *sdk.ProgressNotificationParams
}

func newAgent(t *testing.T, r *harness.Runner, options ...string) *mcpAgent {
	t.Helper()
	return connectAgent(t, r.Command(append([]string{"mcp"}, options...)...), "")
}

func connectAgent(t *testing.T, server *exec.Cmd, protocol string) *mcpAgent {
	t.Helper()
	return connectAgentWith(t, server, protocol, nil)
}

// connectAgentWith offers elicitation unless ask is nil.
func connectAgentWith(t *testing.T, server *exec.Cmd, protocol string, ask func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error)) *mcpAgent {
	t.Helper()
	a := &mcpAgent{t: t, progress: make(chan *sdk.ProgressNotificationParams, 1000)}
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{
		ElicitationHandler:          ask,
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { a.progress <- r.Params },
	})
	server.Stderr = os.Stderr
	session, err := client.Connect(t.Context(), &sdk.CommandTransport{Command: server}, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		t.Fatalf("cannot connect: %v", err)
	}
	t.Cleanup(func() { _ = session.Close() }) // the end of the test has killed it
	a.ClientSession = session
	return a
}

// call makes a call whose arguments are JSON, after formatting, and checks the envelope's form.
func (a *mcpAgent) call(tool, arguments string, values ...any) mcpReply {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), mcpPatience)
	defer cancel()
	arguments = fmt.Sprintf(arguments, values...)
	result, err := a.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		a.t.Fatalf("%s %s: %v", tool, arguments, err)
	}
	reply := parseReply(a.t, result.Content[0].(*sdk.TextContent).Text)
	if diff := cmp.Diff(reply.value, result.StructuredContent); diff != "" {
		a.t.Errorf("%s: the text and the structured content differ:\n%s", tool, diff)
	}
	if result.IsError != reply.has("error") || result.IsError && reply.text("error.hint") == "" {
		a.t.Errorf("%s: isError is %v, and an error needs a hint: %s", tool, result.IsError, reply.source)
	}
	return reply.want("schema_version", "2")
}

func (a *mcpAgent) ok(tool, arguments string, values ...any) mcpReply {
	a.t.Helper()
	reply := a.call(tool, arguments, values...)
	if reply.has("error") {
		a.t.Fatalf("%s failed: %s", tool, reply.source)
	}
	return reply
}

func (a *mcpAgent) fails(code, tool, arguments string, values ...any) mcpReply {
	a.t.Helper()
	return a.call(tool, arguments, values...).want("error.code", code)
}

// confirm makes a call that needs a token, and repeats it with the one it is given.
func (a *mcpAgent) confirm(tool, arguments string) mcpReply {
	a.t.Helper()
	token := a.fails("confirmation_required", tool, "%s", arguments).text("error.details.confirmation_token")
	return a.ok(tool, `%s,"confirmation_token":%q}`, strings.TrimSuffix(arguments, "}"), token)
}

// follow makes the first call that a hint spells out.
func (a *mcpAgent) follow(hint string) mcpReply {
	a.t.Helper()
	before, after, _ := strings.Cut(hint, " {")
	var arguments json.RawMessage
	if err := json.NewDecoder(strings.NewReader("{" + after)).Decode(&arguments); err != nil {
		a.t.Fatalf("the hint names no call: %s", hint)
	}
	return a.ok(before[strings.LastIndex(before, " ")+1:], "%s", arguments)
}

func (a *mcpAgent) resource(uri string) mcpReply {
	a.t.Helper()
	result, err := a.ReadResource(a.t.Context(), &sdk.ReadResourceParams{URI: uri})
	if err != nil || result.Contents[0].MIMEType != "application/json" {
		a.t.Fatalf("cannot read %s as JSON: %v", uri, err)
	}
	return parseReply(a.t, result.Contents[0].Text)
}

// mcpReply is JSON that is read by paths such as data.0.name. A * takes every item of a list.
type mcpReply struct {
	t      *testing.T
	source string
	value  any
}

func parseReply(t *testing.T, text string) mcpReply {
	t.Helper()
	reply := mcpReply{t: t, source: text}
	if err := json.Unmarshal([]byte(text), &reply.value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return reply
}

func mcpLookup(value any, path string) any {
	if path == "" {
		return value
	}
	step, rest, _ := strings.Cut(path, ".")
	switch value := value.(type) {
	case map[string]any:
		return mcpLookup(value[step], rest)
	case []any:
		if step == "*" {
			all := []any{}
			for _, item := range value {
				all = append(all, mcpLookup(item, rest))
			}
			return all
		}
		if step == "#" {
			return len(value)
		}
		if at, err := strconv.Atoi(step); err == nil && at < len(value) {
			return mcpLookup(value[at], rest)
		}
	}
	return nil
}

func (r mcpReply) has(path string) bool { return mcpLookup(r.value, path) != nil }

// text returns a string as it is, and anything else as JSON.
func (r mcpReply) text(path string) string {
	value := mcpLookup(r.value, path)
	if text, ok := value.(string); ok {
		return text
	}
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}

// want takes paths, each followed by its text.
func (r mcpReply) want(pairs ...string) mcpReply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := r.text(pairs[i]); got != pairs[i+1] {
			r.t.Fatalf("%s is %.500s, want %s\n%.4000s", pairs[i], got, pairs[i+1], r.source)
		}
	}
	return r
}

func (r mcpReply) mentions(path, part string) mcpReply {
	r.t.Helper()
	if !strings.Contains(r.text(path), part) {
		r.t.Fatalf("%s does not mention %s\n%.4000s", path, part, r.source)
	}
	return r
}

// mcpWire is a `kranz mcp` spoken to in raw lines, for what an SDK will not send or hides.
type mcpWire struct {
	t      *testing.T
	server *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
}

func newWire(t *testing.T, r *harness.Runner) *mcpWire {
	t.Helper()
	w := &mcpWire{t: t, server: r.Command("mcp")}
	w.server.Stderr = os.Stderr
	in, err := w.server.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := w.server.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := w.server.Start(); err != nil {
		t.Fatal(err)
	}
	hung := time.AfterFunc(mcpPatience, func() { _ = w.server.Process.Kill() })
	t.Cleanup(func() { hung.Stop() })
	w.in, w.out = in, bufio.NewReader(out)
	return w
}

func (w *mcpWire) send(line string) {
	w.t.Helper()
	if _, err := io.WriteString(w.in, line+"\n"); err != nil {
		w.t.Fatal(err)
	}
}

func (w *mcpWire) begin(id int, tool, arguments string) {
	w.t.Helper()
	w.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments))
}

func (w *mcpWire) cancel(id int) {
	w.t.Helper()
	w.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`, id))
}

func (w *mcpWire) receive() mcpReply {
	w.t.Helper()
	line, err := w.out.ReadString('\n')
	if err != nil {
		w.t.Fatalf("no answer: %v", err)
	}
	return parseReply(w.t, line)
}

// hangUp closes the server's input and returns all that it says before it exits.
func (w *mcpWire) hangUp() []mcpReply {
	w.t.Helper()
	if err := w.in.Close(); err != nil {
		w.t.Fatal(err)
	}
	rest, _ := io.ReadAll(w.out) // Wait reports what matters
	if err := w.server.Wait(); err != nil {
		w.t.Fatalf("the server ended with %v", err)
	}
	var replies []mcpReply
	for line := range strings.Lines(string(rest)) {
		replies = append(replies, parseReply(w.t, line))
	}
	return replies
}

// mcpProject writes a project whose services can run $SERVE.
func mcpProject(t *testing.T, env *harness.Env, config string) *harness.Project {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return env.Project(map[string]string{"kranz.yaml": "project: @NAME@\n" + strings.ReplaceAll(config, "$SERVE", self)})
}

// mcpStack has a chain of three services, and one that stands apart.
const mcpStack = `services:
  db:
    command: echo db is up; exec sleep 1000
    tags: [backend]
  api:
    command: exec sleep 1000
    depends_on: [db]
    tags: [backend]
    env: {API_TOKEN: hunter2hunter2}
  web:
    command: exec sleep 1000
    depends_on: [api]
  docs:
    command: exec sleep 1000
`
