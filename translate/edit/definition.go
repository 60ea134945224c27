package edit

import (
	"bytes"
	"encoding/json"
	"errors"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/yamlfile"
)

// definitionLabel stands where a file name would in errors about a definition.
const definitionLabel = "definition"

// parseDefinition reads a service as JSON or YAML, and fills in what it left
// redacted from stored, which may be nil.
func parseDefinition(data []byte, stored *yaml.Node) (*yaml.Node, error) {
	data, err := config.Text(definitionLabel, data)
	if err != nil {
		return nil, err
	}
	var n *yaml.Node
	if json.Valid(data) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if n, err = decodeJSON(decoder); err == nil && n.Kind != yaml.MappingNode {
			err = errors.New("it must be a map of a service's fields")
		}
		// The order of a JSON object says nothing, and many clients sort it.
		n = orderedLike(n, stored)
	} else if n, err = yamlfile.Parse(definitionLabel, data); err != nil {
		return nil, err
	}
	if err == nil {
		var shown *yaml.Node
		if stored != nil {
			shown = masked(stored, nil)
		}
		err = unmask(n, stored, shown, nil)
	}
	if err != nil {
		return nil, config.Invalid(config.Diagnostic{Position: config.Position{File: definitionLabel}, Message: err.Error()})
	}
	return n, nil
}
