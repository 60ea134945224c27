package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/record"
	"kranz/units/report"
)

const (
	// hookTime is how long a hook may hold up an agent's turn.
	hookTime = 4 * time.Second
	// reloadTime is how much of that may go to waiting for a reload, and finalTime how long that may take at the end of a turn.
	reloadTime = 2500 * time.Millisecond
	finalTime  = 20 * time.Second
	// maxHookInput leaves room for the results of a batch of tools, which the input repeats.
	maxHookInput = 64 << 20
	// pluginPrefix is what Claude Code puts before the names of the plugin's tools.
	pluginPrefix = "mcp__plugin_kranz_kranz__"
)

// hookInput is what counts of the input of a Claude Code hook.
type hookInput struct {
	Event     string `json:"hook_event_name"`
	SessionID string `json:"session_id"`
	// AgentID is set within a subagent, which has its own context and so gets its own news.
	AgentID string `json:"agent_id,omitempty"`
	// Directory follows the agent, unlike the one in which a client leaves its servers.
	Directory string `json:"cwd"`
	// Tool and Arguments are those of the call that is about to be made.
	Tool      string          `json:"tool_name,omitempty"`
	Arguments json.RawMessage `json:"tool_input,omitempty"`
}

// final reports whether the agent is about to end its turn.
func (input hookInput) final() bool { return input.Event == "Stop" }

func (input hookInput) wait() time.Duration {
	if input.final() {
		return finalTime
	}
	return reloadTime
}

type hookOutput struct {
	Specific hookContext `json:"hookSpecificOutput,omitzero"`
	// The decision "block" keeps an agent from ending its turn, and Reason says why.
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

type hookContext struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext,omitempty"`
	// Arguments replace all those of a call. With no decision beside them, the user's permissions still apply.
	Arguments json.RawMessage `json:"updatedInput,omitempty"`
}

// Hook answers one call of a Claude Code hook with what its agent has yet to be told.
// It writes nothing if there is no news, or if it returns an error.
func Hook(ctx context.Context, o Options, in io.Reader, out io.Writer) error {
	var input hookInput
	if err := json.NewDecoder(io.LimitReader(in, maxHookInput)).Decode(&input); err != nil {
		return fmt.Errorf("the input is not that of a hook: %w", err)
	}
	if input.Event == "" || input.SessionID == "" || !filepath.IsAbs(input.Directory) {
		return errors.New("the input needs hook_event_name, session_id and an absolute cwd")
	}
	if input.Event == "PreToolUse" {
		return input.address(out)
	}
	ctx, cancel := context.WithTimeout(ctx, input.wait()+hookTime-reloadTime)
	defer cancel()
	news, err := input.news(ctx, o)
	if other, ok := errors.AsType[*checkout.OtherBuild](err); ok {
		return input.handOver(ctx, other, o.CommandLine, out)
	}
	if err != nil {
		return err
	}
	text := wordNews(news)
	if text == "" {
		return nil
	}
	if input.final() {
		return json.NewEncoder(out).Encode(hookOutput{Decision: "block", Reason: text})
	}
	return json.NewEncoder(out).Encode(hookOutput{Specific: hookContext{Event: input.Event, Text: text}})
}

// address sends a call that names no project to the agent's directory, since the server stays where it was launched.
func (input hookInput) address(out io.Writer) error {
	var given struct{ Runtime, Directory string }
	if err := json.Unmarshal(input.Arguments, &given); err != nil {
		return fmt.Errorf("the input has no arguments of a tool: %w", err)
	}
	argument := "runtime"
	tool, ours := strings.CutPrefix(input.Tool, pluginPrefix)
	switch {
	case !ours, tool == "runtimes", given.Runtime != "":
		return nil
	case (tool == "up" || tool == "service_create") && given.Directory != "":
		return nil
	case tool == "up":
		argument = "directory"
	}
	return json.NewEncoder(out).Encode(hookOutput{Specific: hookContext{Event: input.Event, Arguments: withArgument(input.Arguments, argument, input.Directory)}})
}

func (input hookInput) news(ctx context.Context, o Options) (*report.News, error) {
	client := units.New(units.Options{Surface: record.MCP, Version: o.Version, Policy: units.Policy{JoinsOnly: true}})
	defer client.Close()
	o.Address.Directory = cmp.Or(o.Address.Directory, input.Directory)
	project, err := client.Open(ctx, o.Address, fault.Discard)
	if err != nil {
		return nil, err
	}
	// A session also starts anew when its context has been cleared or compacted.
	return project.News(ctx, report.NewsQuery{
		Subscriber: input.SessionID + "/" + input.AgentID, Forgot: input.Event == "SessionStart", Final: input.final(), Wait: input.wait(),
	})
}

// handOver has a runtime's own copy of kranz answer. One that has no hook fails, and its words are dropped.
func (input hookInput) handOver(ctx context.Context, other *checkout.OtherBuild, commandLine []string, out io.Writer) error {
	cmd := other.Rerun(ctx, commandLine)
	cmd.Stdin = bytes.NewReader(encode(input))
	answer, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%w, which cannot answer a hook: %w", other, err)
	}
	_, err = out.Write(answer)
	return err
}
