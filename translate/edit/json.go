package edit

import (
	"encoding/json"
	"fmt"

	"kranz/translate/yamlfile"

	"go.yaml.in/yaml/v4"
)

// decodeJSON reads one value. The YAML parser would refuse some valid JSON,
// such as surrogate pairs.
func decodeJSON(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		return yamlfile.Text(token), nil
	case nil:
		return yamlfile.Scalar("!!null", "null"), nil
	case json.Delim:
		n := yamlfile.List()
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		seen := map[string]bool{}
		for decoder.More() {
			item, err := decodeJSON(decoder)
			if err != nil {
				return nil, err
			}
			if yamlfile.IsKey(n, len(n.Content)) {
				if seen[item.Value] {
					return nil, fmt.Errorf("duplicate key %q", item.Value)
				}
				seen[item.Value] = true
			}
			n.Content = append(n.Content, item)
		}
		_, err := decoder.Token()
		return n, err
	}
	// A boolean or a number takes the tag that YAML will read it back with.
	var document yaml.Node
	if err := yaml.Load(fmt.Append(nil, token), &document); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}
