package edit

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"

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
	data, isJSON := asYAML(data)
	n, err := yamlfile.Parse(definitionLabel, data)
	if isJSON {
		// The order of a JSON object says nothing, and many clients sort it.
		orderLike(n, stored)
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

// asYAML respells the strings of JSON, since the YAML parser refuses some, such as surrogate pairs. Other text stays as it is.
func asYAML(data []byte) (_ []byte, isJSON bool) {
	var compact bytes.Buffer
	if json.Compact(&compact, data) != nil {
		return data, false
	}
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllFunc(compact.Bytes(), func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text) // Compact has checked it
		return strconv.AppendQuoteToASCII(nil, text)
	}), true
}
