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
// redacted from stored, which is an empty map for a new service.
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
		orderLike(n, stored)
	} else {
		n, err = yamlfile.Parse(definitionLabel, data)
	}
	if err == nil {
		n = yamlfile.Clone(n)
		err = unmask(n, stored, masked(stored, nil), nil)
	}
	if err != nil {
		return nil, config.Invalid(config.FaultsOf(definitionLabel, err)...)
	}
	return n, nil
}
