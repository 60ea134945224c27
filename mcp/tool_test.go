package mcp

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"kranz/contrib/docs"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// listTools returns each entry of tools/list as it is sent.
func listTools(t *testing.T) []json.RawMessage {
	t.Helper()
	var out bytes.Buffer
	if err := Serve(t.Context(), Options{}, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`), &out, os.Stderr); err != nil {
		t.Fatal(err)
	}
	var response struct {
		Result struct{ Tools []json.RawMessage }
	}
	if err := json.Unmarshal(out.Bytes(), &response); err != nil || len(response.Result.Tools) != len(allTools(false)) {
		t.Fatalf("%v in %s", err, &out)
	}
	return response.Result.Tools
}

func TestToolsListMatchesItsSnapshot(t *testing.T) {
	var snapshot strings.Builder
	for _, tool := range listTools(t) {
		snapshot.WriteString(string(tool) + "\n")
	}
	docs.Golden(t, "testdata/tools.jsonl", snapshot.String())
}

// Some clients drop every tool over one union, untyped property or array without items.
func TestSchemasAreFlatAndDescribed(t *testing.T) {
	for _, raw := range listTools(t) {
		var tool struct {
			Name                      string
			InputSchema, OutputSchema json.RawMessage
		}
		if err := json.Unmarshal(raw, &tool); err != nil {
			t.Fatal(err)
		}
		for i, text := range []json.RawMessage{tool.InputSchema, tool.OutputSchema} {
			var s schema
			decoder := json.NewDecoder(bytes.NewReader(text))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&s); err != nil || s.Type != "object" || s.Properties == nil {
				t.Errorf("%s: %v in %s", tool.Name, err, text)
			}
			for name, p := range s.Properties {
				if p.Type == "" || p.Properties != nil || (p.Type == "array") != (p.Items != nil) || i == 0 && p.Description == "" {
					t.Errorf("%s: %s is %+v", tool.Name, name, p)
				}
			}
		}
	}
}

// A model is given each tool's name, description and input schema in every conversation.
func TestTheToolsCostAModelNoMoreThanTheyDid(t *testing.T) {
	const budget = 20_798 // bytes, as in 0.2.0: about 4,900 tokens
	cost := 0
	for _, tool := range allTools(false) {
		cost += len(tool.name) + len(tool.description) + len(inputSchema(tool.arguments))
	}
	if cost > budget {
		t.Errorf("the tools take %d bytes, want at most %d; shorten a description", cost, budget)
	}
}
