// Package yamlfile turns the bytes of a configuration file into a YAML node
// tree, or into an error that names the place and the cure. It does no I/O.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// Parse returns the root mapping of a file as a plain tree: aliases are
// replaced by copies and merge keys are applied. Errors are *config.Error.
func Parse(path string, data []byte) (*yaml.Node, error) {
	root, err := ParseRaw(path, data)
	if err != nil {
		return nil, err
	}
	return flatten(root, false), nil
}

// ParseRaw is Parse with aliases and merge keys left as written.
func ParseRaw(path string, data []byte) (*yaml.Node, error) {
	data, err := config.Text(path, data)
	if err != nil {
		return nil, err
	}
	// The parser refuses these too, but names no line.
	if i := bytes.IndexFunc(data, isForbidden); i >= 0 {
		r, _ := utf8.DecodeRune(data[i:])
		return nil, config.Invalid(config.Diagnostic{
			Position: config.PositionAfter(path, data[:i]),
			Message:  fmt.Sprintf("the file holds the control character %U", r),
			Hint:     fmt.Sprintf(`Remove it, or write \u%04x inside double quotes.`, r),
		})
	}
	masked, unmask := maskReferences(data)
	loader, err := yaml.NewLoader(bytes.NewReader(masked))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, config.Invalid(syntaxFault(path, data, err))
		}
		switch body := document.Content[0]; {
		case body.ShortTag() == "!!null":
		case root != nil:
			return nil, config.Invalid(fault(path, &document, "a second YAML document starts here", `Remove the "---" line, or move the rest to a file of its own.`))
		default:
			root = body
		}
	}
	if root == nil {
		return nil, config.Invalid(fault(path, &yaml.Node{Line: 1, Column: 1}, "the file is empty", ""))
	}
	if root.Kind != yaml.MappingNode {
		return nil, config.Invalid(fault(path, root, "the file must be a map of keys and values", ""))
	}
	c := checker{path: path, unmask: unmask, weights: map[*yaml.Node]weight{}}
	c.walk(root)
	if len(c.faults) > 0 {
		return nil, config.Invalid(c.faults...)
	}
	return root, nil
}

func isForbidden(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' && r != '\u0085' }

func fault(path string, at *yaml.Node, message, hint string) config.Diagnostic {
	return config.Diagnostic{
		Position: config.Position{File: path, Line: at.Line, Column: at.Column},
		Message:  message,
		Hint:     hint,
	}
}

// syntaxFault words a parser error, and names the usual causes that the parser does not.
func syntaxFault(path string, data []byte, err error) config.Diagnostic {
	d := config.Diagnostic{Position: config.Position{File: path}, Message: "invalid YAML: " + err.Error()}
	var cause *yaml.LoadError
	if !errors.As(err, &cause) {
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
