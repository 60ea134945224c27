package mcp

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
)

// Elicit sends a question to a client of a protocol version before 2026-07-28, and waits for its answer.
// A client that fails or leaves has not approved.
func (t *transport) Elicit(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	id := mcp.NewRequestId(fmt.Sprint("kranz-", t.asked.Add(1)))
	answers := make(chan json.RawMessage, 1)
	t.questions.Store(id.String(), answers)
	defer t.questions.Delete(id.String())
	t.send(mcp.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Request: mcp.Request{Method: request.Method}, Params: request.Params})

	result := &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionCancel}}
	select {
	case answer := <-answers:
		_ = json.Unmarshal(answer, &result.ElicitationResponse) // an error has no result
	case <-ctx.Done():
		t.notify("notifications/cancelled", mcp.CancelledNotificationParams{RequestId: id})
	case <-t.clientPresent.Done():
	}
	return result, nil
}

// deliver hands a client's response to the question that waits for it, and reports whether one does.
func (t *transport) deliver(line []byte) bool {
	var response struct {
		ID     mcp.RequestId
		Result json.RawMessage
	}
	_ = json.Unmarshal(line, &response) // screen has read the same
	answers, waits := t.questions.LoadAndDelete(response.ID.String())
	if waits {
		answers.(chan json.RawMessage) <- response.Result
	}
	return waits
}
