package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"kranz/translate/ansi"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/plan"
)

// This file puts a plan to the user, where the client offers elicitation. The plan's token goes
// to the client as the state of the request, and so never to the model. mcp-go turns that into
// a request of the server's own for the protocol versions before 2026-07-28.

// approvalKey names the one question of a call.
const approvalKey = "approval"

// meetClient labels the server by its client, unless it has a label, and reports whether the client can ask its user.
func (b *bridge) meetClient(ctx context.Context) (canAsk bool) {
	session := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo)
	b.met.Do(func() {
		if name := session.GetClientInfo().Name; name != "" && !b.labelled {
			b.client.Label = inert(name, longestName)
		}
	})
	offer := session.GetClientCapabilities().Elicitation
	return offer != nil && (offer.Form != nil || offer.URL == nil)
}

// needsUser reports whether the user approves a plan, so that the model gets no token for it.
func (c *call) needsUser(p *plan.Plan) bool { return c.canAsk && len(p.Reasons) > 0 }

// question returns the result that asks the user, or nil if an error is not for the user to lift.
// A plan that the model did not expect goes back to the model, which may have meant a smaller one.
func (c *call) question(err error) *mcp.CallToolResult {
	refusal, ok := errors.AsType[*plan.Refusal](err)
	if !ok || refusal.Unexpected || !c.needsUser(refusal.Plan) {
		return nil
	}
	p := refusal.Plan
	lines := []string{fmt.Sprintf("%s asks you to approve %s, in %s.", c.client.Label, p.Subject(), c.project.Directory)}
	for _, reason := range p.Reasons {
		lines = append(lines, "- "+reason)
	}
	if p.CommandPreview != "" {
		lines = append(lines, "Command: "+p.CommandPreview)
	}
	lines = lists.Map(lines, ansi.Plain) // an argument must not add a line of its own to the question
	return server.NewInputRequestBuilder(p.ConfirmationToken).Elicit(approvalKey, mcp.ElicitationParams{
		Message:         strings.Join(lines, "\n"),
		RequestedSchema: schema{Type: "object", Properties: map[string]schema{}},
	}).ToolResult()
}

// answered returns the arguments of a call, with the plan's token if the user has just approved it.
func answered(params mcp.CallToolParams) (json.RawMessage, error) {
	answer := server.ElicitationResponse(params.InputResponses, approvalKey)
	switch {
	case answer == nil:
		return params.RawArguments, nil
	case answer.Action != mcp.ElicitationResponseActionAccept:
		return nil, fault.New(fault.ConfirmationDeclined, "the user was asked, since this is marked confirm or touches what somebody else began or stopped, and answered %s", answer.Action).
			WithHint("Nothing was done. Do not try another way; tell the user what you wanted to do.")
	}
	return withArgument(params.RawArguments, "confirmation_token", params.RequestState), nil
}

// withArgument sets one of a call's arguments. It leaves what is not an object for the decoder to refuse.
func withArgument(raw json.RawMessage, name, value string) json.RawMessage {
	var arguments map[string]json.RawMessage
	if json.Unmarshal(raw, &arguments) != nil || arguments == nil {
		return raw
	}
	arguments[name] = encode(value)
	return encode(arguments)
}

// approvalHint says how to get past a refusal.
func (c *call) approvalHint(refusal *plan.Refusal) string {
	p := refusal.Plan
	way := fmt.Sprintf(`"confirmation_token":%q`, p.ConfirmationToken)
	if refusal.Unexpected {
		if c.needsUser(p) {
			way = "those as expect"
		}
		return `Nothing was done. To affect your selectors alone, repeat the call with "include_dependents":false. If all of details.plan.targets is what the user wants, repeat it with ` + way + "."
	}
	if len(p.Reasons) > 0 {
		return "Nothing was done. Ask the user, and only if they agree repeat the call with " + way + "."
	}
	return "Nothing was done. If details.plan.targets is what the user wants, repeat the call with " + way + "."
}
