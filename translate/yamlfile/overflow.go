package yamlfile

import (
	"bytes"
	"encoding/json"
	"slices"

	"kranz/translate/config"
)

func listsServices(key string) bool { return key == "services" || key == "processes" }

// checkOverflow refuses a file that lists far too many services, having parsed
// only its head: the parser cannot be stopped at a count, and its tree takes
// forty times the memory of the text. The text only suggests where to cut, so a
// wrong guess refuses nothing.
func checkOverflow(path string, data []byte) error {
	head := blockHead(data)
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		head = jsonHead(data)
	}
	if head == nil {
		return nil
	}
	if root, err := parseText(path, head); err == nil {
		for pair := range slices.Chunk(root.Content, 2) {
			if listsServices(pair[0].Value) && len(pair[1].Content)/2 > config.MaxServices {
				return config.Invalid(fault(path, pair[0], config.TooManyServices, ""))
			}
		}
	}
	return nil
}

// blockHead returns the lines up to the end of the first service past the limit, or nil.
func blockHead(data []byte) []byte {
	inside, indent, count, end := false, 0, 0, 0
	for line := range bytes.Lines(data) {
		text := bytes.TrimLeft(line, " ")
		switch depth := len(line) - len(text); {
		case len(bytes.TrimSpace(text)) == 0, text[0] == '#':
		case depth == 0:
			key, _, _ := bytes.Cut(text, []byte(":"))
			inside, count = listsServices(string(bytes.Trim(key, `"' `))), 0
		case inside && count > config.MaxServices && depth == indent:
			return data[:end]
		case inside && (count == 0 || depth == indent):
			indent, count = depth, count+1
		}
		end += len(line)
	}
	return nil
}

// jsonHead is blockHead for JSON, in which generators write YAML.
func jsonHead(data []byte) []byte {
	decoder := json.NewDecoder(bytes.NewReader(data))
	token := func() json.Token {
		token, _ := decoder.Token() // the next Decode fails too
		return token
	}
	var skipped json.RawMessage
	for token(); decoder.More(); {
		if key, _ := token().(string); !listsServices(key) {
			if decoder.Decode(&skipped) != nil {
				return nil
			}
			continue
		}
		token()
		for range config.MaxServices + 1 {
			if token() == json.Delim('}') || decoder.Decode(&skipped) != nil {
				return nil
			}
		}
		return slices.Concat(data[:decoder.InputOffset()], []byte("}}"))
	}
	return nil
}
