package environ

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/compose-spec/compose-go/v2/dotenv"

	"kranz/translate/config"
)

// statement is one assignment of a dotenv file, which may span lines.
type statement struct {
	text string
	line int
}

var statementPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)[^\n=:#]*[=:][ \t]*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')[^\n]*\n?|[^\n]*\n?`)
})

// statements cuts a dotenv file up. The library gets one statement at a time
// because, given a whole file, it names no line for a bad reference and lets
// an outer variable hide one that the file has just set.
func statements(text string) []statement {
	var all []statement
	line := 1
	for _, s := range statementPattern().FindAllString(text, -1) {
		if trimmed := strings.TrimSpace(s); trimmed != "" && trimmed[0] != '#' {
			all = append(all, statement{text: trimmed + "\n", line: line})
		}
		line += strings.Count(s, "\n")
	}
	return all
}

// name returns the variable that the statement assigns to with =, or "".
func (s statement) name() string {
	before, _, assigns := strings.Cut(s.text, "=")
	words := strings.Fields(before)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if !assigns || len(words) != 1 {
		return ""
	}
	return words[0]
}

// evaluate returns what the statement sets, and the unset names that it used.
func (s statement) evaluate(lookup Lookup) (vars map[string]string, unset []string, err error) {
	unset, err = guard(s.text, lookup, func(lookup Lookup) (err error) {
		vars, err = dotenv.UnmarshalWithLookup(s.text, dotenv.LookupFn(lookup))
		return err
	})
	// The library's syntax errors quote the line, which may hold a secret.
	switch {
	case err == nil:
	case !strings.HasPrefix(err.Error(), "line "):
		return nil, nil, err
	case strings.Contains(err.Error(), "unterminated"):
		return nil, nil, errors.New("a quoted value has no closing quote")
	default:
		return nil, nil, errors.New("expected NAME=VALUE, with letters, digits and _ in the name")
	}
	for name, value := range vars {
		if name == "" || strings.Contains(value, "\x00") {
			return nil, nil, errors.New("a variable needs a name, and a value with no NUL character")
		}
	}
	if !strings.Contains(s.text, "$") {
		unset = nil // a bare NAME passes a variable on only if it is set
	}
	return vars, unset, nil
}

// dotenvFile is a file that has been read.
type dotenvFile struct {
	statements []statement
	// last is the latest result, and inputs what the layers below gave for each
	// name that it used. Services that agree on those share it.
	last   *Scope
	inputs map[string]input
}

type input struct {
	value string
	set   bool
}

func lookupInput(scope *Scope, name string) input {
	value, set := scope.Lookup(name)
	return input{value, set}
}

func (f *dotenvFile) givesLast(below *Scope, adjacent bool) bool {
	for name, then := range f.inputs {
		if lookupInput(below, name) != then {
			return false
		}
	}
	return f.last != nil && f.last.adjacent == adjacent && f.last.open == below.open
}

func (e *Evaluator) readDotenv(path string, adjacent bool) *dotenvFile {
	if file, ok := e.files[path]; ok {
		return file
	}
	file := &dotenvFile{}
	data, err := e.Read(path)
	switch {
	case absent(err, adjacent):
		return file
	case err != nil:
		err = errors.New("cannot read the file: " + Cause(err))
	default:
		data, err = config.Text(path, data)
		file.statements = statements(string(data))
	}
	if err != nil {
		e.Report(Problem{Diagnostic: config.FaultsOf(path, err)[0]})
	}
	e.files[path] = file
	return file
}

// dotenvScope evaluates a dotenv file on top of below.
func (e *Evaluator) dotenvScope(below *Scope, path string, adjacent bool) *Scope {
	file := e.readDotenv(path, adjacent)
	if file.givesLast(below, adjacent) {
		return below.withLayer(file.last.vars, adjacent)
	}
	scope := below.withLayer(map[string]string{}, adjacent)
	file.last, file.inputs = scope, map[string]input{}
	lookup := e.Observed(func(name string) (string, bool) {
		file.inputs[name] = lookupInput(below, name)
		return scope.Lookup(name)
	})
	size := 0
	for _, s := range file.statements {
		if e.growth > maxGrowth {
			break
		}
		at := Problem{Diagnostic: config.Diagnostic{Position: config.Position{File: path, Line: s.line}}, atStart: below.open}
		vars, unset, err := s.evaluate(lookup)
		e.noteFallbacks(s.text)
		of := assignment{text: s.text}
		for name, value := range vars {
			of.name, scope.vars[name] = name, value
			size += len(value)
			e.grow(at, len(value)-len(s.text))
		}
		e.report(at, of, unset, err)
		if size > config.MaxFileSize {
			e.report(at, of, nil, errors.New("the file expands to more than 4 MiB"))
			break
		}
	}
	return scope
}
