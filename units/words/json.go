package words

import (
	"bytes"
	"encoding/json"
)

// AppendJSON appends a value as json.Marshal writes it, but without the escapes for HTML,
// which a person cannot read and which cost a model tokens.
func AppendJSON(to []byte, value any) ([]byte, error) {
	buffer := bytes.NewBuffer(to)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}
