// Package schema is the grammar of kranz.yaml.
package schema

// JSON returns the JSON Schema of kranz.yaml.
func JSON() []byte { return nil }
