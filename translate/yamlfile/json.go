package yamlfile

import (
	"bytes"
	"encoding/json"

	"go.yaml.in/yaml/v4"
)

// AppendJSON writes a tree in its own order, which encoding a Go map would lose.
// Unquoted spells a number, a boolean or null, and returns "" for a string.
func AppendJSON(out []byte, n *yaml.Node, unquoted func(*yaml.Node) string) []byte {
	if n.Kind == yaml.ScalarNode {
		if spelling := unquoted(n); spelling != "" {
			return append(out, spelling...)
		}
		return appendString(out, n.Value)
	}
	brackets := "[]"
	if n.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range n.Content {
		if IsKey(n, i) {
			out = append(appendString(out, item.Value), ':')
		} else {
			out = append(AppendJSON(out, item, unquoted), ',')
		}
	}
	return append(bytes.TrimSuffix(out, []byte(",")), brackets[1])
}

func appendString(out []byte, text string) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
