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
)

// Input is a file to convert.
type Input struct {
	// Path is absolute.
	Path string
	Data []byte
	// Env looks in the inherited environment, then in the adjacent dotenv files.
	Env func(name string) (string, bool)
	// OwnEnv, if set, is Env without .env: what Process Compose itself runs with.
	OwnEnv func(name string) (string, bool)
	// ServiceEnv, if set, is Env for what concerns one service, whose inherited environment may be its own.
	ServiceEnv func(service, name string) (string, bool)
	// Read reads another file. Its error matches fs.ErrNotExist for a missing one.
	Read func(path string) ([]byte, error)
}

// Result is a converted file.
type Result struct {
	// Root is a native root mapping whose nodes carry the source's lines and columns.
	Root *yaml.Node
	// Files names the file of each node that did not come from Input.Path.
	Files map[*yaml.Node]string
	// Paths are the other files that were read or looked for.
	Paths []string
	// EnvCommands is env_cmds, for which the tree has no place: shell text by variable.
	EnvCommands []config.Var
	Diagnostics []config.Diagnostic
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
	faults []config.Diagnostic
	// reported keeps replicas and aliases from repeating a diagnostic.
	reported map[config.Diagnostic]bool
}

func newConversion(in Input) *conversion {
	if in.OwnEnv == nil {
		in.OwnEnv = in.Env
	}
	return &conversion{in: in, result: Result{Files: map[*yaml.Node]string{}}, reported: map[config.Diagnostic]bool{}}
}

func (c *conversion) position(n *yaml.Node) config.Position {
	return config.Position{File: cmp.Or(c.result.Files[n], c.in.Path), Line: n.Line, Column: n.Column}
}

func (c *conversion) add(list *[]config.Diagnostic, d config.Diagnostic) {
	if !c.reported[d] && len(*list) < config.MaxFaults {
		c.reported[d] = true
		*list = append(*list, d)
	}
}

// warn reports something that loads but does not do what it did before.
func (c *conversion) warn(at *yaml.Node, hint, format string, args ...any) {
	c.addDiagnostic(Differs, at, hint, format, args...)
}

func (c *conversion) addDiagnostic(code string, at *yaml.Node, hint, format string, args ...any) {
	c.add(&c.result.Diagnostics, config.Diagnostic{Position: c.position(at), Code: code, Message: fmt.Sprintf(format, args...), Hint: hint})
}

func (c *conversion) fail(at *yaml.Node, hint, format string, args ...any) {
	c.add(&c.faults, config.Diagnostic{Position: c.position(at), Message: fmt.Sprintf(format, args...), Hint: hint})
}

// directoryName returns the title of a project that has none.
func (c *conversion) directoryName() string {
	return Literal(filepath.Base(filepath.Dir(c.in.Path)))
}

// finish returns the result, or every fault. Paths is set either way, since a
// change to one of those files may be the cure.
func (c *conversion) finish(root *yaml.Node) (Result, error) {
	byPlace := func(a, b config.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	}
	if len(c.faults) > 0 {
		slices.SortStableFunc(c.faults, byPlace)
		return Result{Paths: c.result.Paths}, config.Invalid(c.faults...)
	}
	slices.SortStableFunc(c.result.Diagnostics, byPlace)
	c.result.Root = root
	return c.result, nil
}
