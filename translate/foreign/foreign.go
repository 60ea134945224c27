// Package foreign converts a Procfile or a Process Compose file to the tree of
// a native kranz.yaml, which the loader then validates like any other.
//
// References such as ${NAME} stay in the tree as references. The environment is
// consulted only where it decides the tree's shape, so the tree can be saved
// without saving anybody's secrets. All I/O goes through Input.
package foreign

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/yamlfile"
)

// Input is a file to convert.
type Input struct {
	// Path is absolute.
	Path string
	Data []byte
	// Inherited returns the NAME=VALUE environment of a service, or for "" that of the file.
	Inherited func(service string) []string
	// Evaluator reads the other files, and is told of the secrets that the conversion looks at.
	Evaluator *environ.Evaluator
}

// Result is a converted file.
type Result struct {
	// Root is a native root mapping whose nodes carry the source's lines and columns.
	Root *yaml.Node
	// Files names the file of each node that did not come from Input.Path.
	Files map[*yaml.Node]string
	// Dotenvs are the dotenv files that its values see, and EnvCommands its env_cmds. The tree has no place for either.
	Dotenvs, EnvCommands config.Environment
	Diagnostics          config.Diagnostics
}

// The codes of a Result's diagnostics.
const (
	// Ignored is a key that is not honoured.
	Ignored = "no_effect"
	// Differs is something that loads but does not do just what it did.
	Differs = "behaviour_differs"
	// NotConverted is something that the loader honours, but that a saved Root lacks.
	NotConverted = "not_converted"
)

// conversion collects what converting one Input finds.
type conversion struct {
	in     Input
	result Result
	faults config.Diagnostics
	// scope is what references see: the inherited environment and the Dotenvs.
	scope *environ.Scope
}

func newConversion(in Input) *conversion {
	return &conversion{in: in, result: Result{Files: map[*yaml.Node]string{}}}
}

// beside returns the path of a file in the Input's directory.
func (c *conversion) beside(name string) string { return filepath.Join(filepath.Dir(c.in.Path), name) }

// addDotenv has values see a dotenv file beside the Input, for the names that nothing else has set.
func (c *conversion) addDotenv(name string) {
	c.result.Dotenvs = append(c.result.Dotenvs, config.EnvLayer{File: c.beside(name), Adjacent: true})
}

// scopeOf returns what a service, or for "" the file, inherits, with the Dotenvs so far.
func (c *conversion) scopeOf(service string) *environ.Scope {
	return c.in.Evaluator.Apply(environ.Inherit(c.in.Inherited(service)), c.result.Dotenvs...)
}

func (c *conversion) position(n *yaml.Node) config.Position {
	return yamlfile.Position(cmp.Or(c.result.Files[n], c.in.Path), n)
}

// warn reports something that loads but does not do what it did before.
func (c *conversion) warn(at *yaml.Node, hint, format string, args ...any) {
	c.addDiagnostic(Differs, at, hint, format, args...)
}

func (c *conversion) addDiagnostic(code string, at *yaml.Node, hint, format string, args ...any) {
	c.result.Diagnostics.Add(config.Diagnostic{Position: c.position(at), Code: code, Message: fmt.Sprintf(format, args...), Hint: hint})
}

func (c *conversion) fail(at *yaml.Node, hint, format string, args ...any) {
	c.faults.Add(config.Fault(c.position(at), hint, format, args...))
}

// directoryName returns the title of a project that has none.
func (c *conversion) directoryName() string {
	return Literal(filepath.Base(filepath.Dir(c.in.Path)))
}

// finish returns the result, or every fault.
func (c *conversion) finish(root *yaml.Node) (Result, error) {
	byPlace := func(a, b config.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	}
	if len(c.faults) > 0 {
		slices.SortStableFunc(c.faults, byPlace)
		return Result{}, config.Invalid(c.faults...)
	}
	slices.SortStableFunc(c.result.Diagnostics, byPlace)
	c.result.Root = root
	return c.result, nil
}
