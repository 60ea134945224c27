// Package yamlfile turns the bytes of a configuration file into a YAML node
// tree, or into an error that names the place and the cure. It does no I/O.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// Empty is the message for a file that has only comments, or nothing.
const Empty = "the file is empty"

// Parse returns the root mapping of a file as a plain tree: merge keys are applied, and an
// alias is its anchor's node, so Clone the tree to change it. Errors are *config.Error.
func Parse(path string, data []byte) (*yaml.Node, error) {
	_, root, err := ParseWritten(path, data)
	return root, err
}

// ParseWritten is Parse, and also returns the tree with its aliases and merge keys as written.
func ParseWritten(path string, data []byte) (written, plain *yaml.Node, err error) {
	refuse := func(faults ...config.Diagnostic) (_, _ *yaml.Node, _ error) {
		return nil, nil, config.Invalid(faults...)
	}
	if data, err = config.Text(path, data); err != nil {
		return nil, nil, err
	}
	// The parser refuses these too, but names no line.
	if i := bytes.IndexFunc(data, isForbidden); i >= 0 {
		r, _ := utf8.DecodeRune(data[i:])
		hint := fmt.Sprintf(`Remove it, or write \u%04x inside double quotes.`, r)
		return refuse(config.Fault(config.PositionAfter(path, data[:i]), hint, "the file holds the control character %U", r))
	}
	masked, unmask := maskReferences(data)
	var documents []yaml.Node
	if err := yaml.Load(masked, &documents, yaml.WithAllDocuments()); err != nil {
		return refuse(syntaxFault(path, data, err))
	}
	documents = slices.DeleteFunc(documents, func(d yaml.Node) bool { return d.Content[0].ShortTag() == "!!null" })
	if len(documents) == 0 {
		return refuse(config.Fault(config.PositionAfter(path, nil), "", Empty))
	}
	written = documents[0].Content[0]
	r := resolver{path: path, unmask: unmask, anchors: map[*yaml.Node]resolved{}}
	switch {
	case len(documents) > 1:
		r.fail(&documents[1], `Remove the "---" line, or move the rest to a file of its own.`, "a second YAML document starts here")
	case written.Kind != yaml.MappingNode:
		r.fail(written, "", "the file must be a map of keys and values")
	default:
		plain = r.resolve(written).node
	}
	if r.faults != nil {
		return refuse(r.faults...)
	}
	return written, plain, nil
}

func isForbidden(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' && r != '\u0085' }

// Position returns the place of a node in a file.
func Position(path string, n *yaml.Node) config.Position {
	return config.Position{File: path, Line: n.Line, Column: n.Column}
}

// syntaxFault words a parser error, and names the usual causes that the parser does not.
func syntaxFault(path string, data []byte, err error) config.Diagnostic {
	d := config.Diagnostic{Position: config.Position{File: path}, Message: "invalid YAML: " + err.Error()}
	cause, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return d
	}
	d.Line, d.Column, d.Message = cause.Mark.Line, cause.Mark.Column, "invalid YAML: "+cause.Message
	if from := cause.ContextMark.Line; from != 0 && from != d.Line {
		d.Message += fmt.Sprintf(" (%s that starts on line %d)", cause.ContextMsg, from)
	}
	line := lineOf(data, d.Line)
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(indent, "\t"):
		d.Column = strings.IndexByte(indent, '\t') + 1
		d.Message, d.Hint = "a tab is used for indentation", "YAML allows only spaces there; replace the tabs."
	case bytes.Contains(data, []byte("\n<<<<<<< ")):
		d.Hint = "The file has the markers of a merge conflict; resolve it."
	case strings.HasPrefix(line, "```"):
		d.Hint = "Remove the Markdown fence lines."
	case strings.Contains(lineOf(data, d.Line-1)+line, "\u00a0"):
		d.Hint = "This line or the one before it has a no-break space (U+00A0); replace it with a plain space."
	case strings.Contains(cause.Message, "mapping values are not allowed"):
		d.Hint = `Check the indentation, and quote a value that contains ": ".`
	case strings.Contains(cause.Message, "unknown escape character"):
		d.Hint = "Between double quotes a backslash must be doubled; between single quotes it need not be."
	case strings.Contains(cause.Message, "did not find expected key") && d.Column > len(indent)+1:
		d.Hint = "If the value only starts with a quote or a bracket, put all of it in single quotes."
	case strings.Contains(cause.Message, "did not find expected key"):
		d.Hint = "Check the indentation."
	case strings.Contains(cause.Message, "unknown anchor"):
		d.Message = "invalid YAML: this alias names no anchor" // the name may be a password
		fallthrough
	case strings.Contains(cause.ContextMsg, "alias"):
		d.Hint = `Quote a value that starts with "*".`
	}
	d.Column = min(d.Column, utf8.RuneCountInString(line)+1)
	return d
}

func lineOf(data []byte, number int) string {
	for line := range bytes.Lines(data) {
		if number--; number == 0 {
			return strings.TrimRight(string(line), "\r\n")
		}
	}
	return ""
}
