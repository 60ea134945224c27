package mcp

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// effect is the most that a tool does to the world.
type effect int

const (
	reads effect = iota
	adds
	destroys
)

// about is what there is to say of a tool besides its types.
type about struct {
	name, title string
	effect      effect
	// anew says that the same call again does more, and runsCommands that it runs the user's, which may reach anything.
	anew, runsCommands bool
	// answersWithError says that a tool that only reads has data to show beside an error.
	answersWithError bool
	needs            need
	// description is read by a model that is choosing its next call.
	description string
}

// tool is a typed handler with its types erased.
type tool struct {
	about
	arguments, result reflect.Type
	run               func(context.Context, *call, json.RawMessage) (any, error)
}

// allTools returns the tools in the order of the reference.
func allTools(readOnly bool) []tool {
	return []tool{
		runtimesTool(), upTool(), downTool(),
		checkTool(readOnly), statusTool(), whyTool(), healthTool(), waitTool(), changesTool(), graphTool(), metricsTool(),
		portsTool(), portInspectTool(), doctorTool(),
		logsTool(), logsClearTool(), runsTool(), runDeleteTool(),
		planTool(), startTool(), stopTool(), restartTool(), runTool(), execTool(),
		actionListTool(), actionInfoTool(), actionResultTool(), actionRunTool(), actionCancelTool(),
		reloadTool(), serviceGetTool(), serviceCreateTool(), serviceUpdateTool(), serviceDeleteTool(), projectAddTool(),
	}
}

// define makes a tool of a handler. In is a struct as schema.go describes, and
// Out a pointer or a slice. What a tool that changes things returns beside an
// error is shown too, since part of the work may have been done.
func define[In, Out any](a about, handle func(context.Context, *call, In) (Out, error)) tool {
	run := func(ctx context.Context, c *call, raw json.RawMessage) (any, error) {
		var in In
		if err := decodeArguments(a.name, raw, &in); err != nil {
			return nil, err
		}
		if s, ok := any(in).(interface{ scope() scoped }); ok {
			c.runtime = s.scope().Runtime
			c.addressed = c.runtime != ""
			c.detail = s.scope().Detail
		}
		if err := c.join(ctx, a.needs); err != nil {
			return nil, err
		}
		out, err := handle(ctx, c, in)
		if a.effect != reads {
			c.refresh(ctx)
			c.warnOfSiblings()
		}
		if err != nil && (a.effect == reads && !a.answersWithError || reflect.ValueOf(out).IsNil()) {
			return nil, err
		}
		return out, err
	}
	return tool{about: a, arguments: reflect.TypeFor[In](), result: reflect.TypeFor[Out](), run: run}
}

// declaration returns the tool's entry in tools/list.
func (t tool) declaration() mcp.Tool {
	return mcp.Tool{
		Name: t.name, Title: t.title, Description: t.description,
		RawInputSchema: inputSchema(t.arguments), RawOutputSchema: envelopeSchema(t.result),
		Annotations: mcp.ToolAnnotation{
			ReadOnlyHint: new(t.effect == reads), DestructiveHint: new(t.effect == destroys),
			IdempotentHint: new(!t.anew), OpenWorldHint: new(t.runsCommands),
		},
	}
}

func (b *bridge) handler(t tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		c, end := b.begin(ctx, t.name, request.Params.Meta)
		defer end()
		var data any
		arguments, err := answered(request.Params)
		if err == nil {
			data, err = t.run(ctx, c, arguments)
		}
		if question := c.question(err); question != nil {
			return question, nil
		}
		text, failed, err := c.answer(ctx, data, err, mcp.MethodToolsCall, forwarded{Name: t.name, Arguments: request.Params.RawArguments, Meta: request.Params.Meta})
		return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(text))}, RawStructuredContent: text, IsError: failed}, err
	}
}
