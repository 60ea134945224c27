// Package jsonschema keeps the validator of that name out of kranz; go.mod puts
// this module in its place.
//
// mcp-go's server links the validator for two options that the bridge leaves
// off, since it checks its own arguments. But the validator compiles every
// meta-schema as the program starts, which would nearly double the start-up time of
// each command and each service's launcher. This is the little that mcp-go
// names. If a new mcp-go needs more, the build fails.
package jsonschema

import (
	"io"

	"golang.org/x/text/message"
)

// Calls panic, because mcp-go would take an error as leave to skip a validation that was asked for.
const absent = "kranz is built without mcp-go's schema validation"

// Compiler is never made.
type Compiler struct{}

// Schema is never made.
type Schema struct{}

// ValidationError is never returned.
type ValidationError struct {
	error
	InstanceLocation []string
	ErrorKind        interface{ LocalizedString(*message.Printer) string }
	Causes           []*ValidationError
}

// UnmarshalJSON panics.
func UnmarshalJSON(io.Reader) (any, error) { panic(absent) }

// NewCompiler panics.
func NewCompiler() *Compiler { panic(absent) }

// AddResource panics.
func (*Compiler) AddResource(string, any) error { panic(absent) }

// Compile panics.
func (*Compiler) Compile(string) (*Schema, error) { panic(absent) }

// Validate panics.
func (*Schema) Validate(any) error { panic(absent) }
