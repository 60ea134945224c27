package environ

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"

	"kranz/translate/config"
	"kranz/translate/lazy"
)

// statement is one assignment of a dotenv file, which may span lines.
type statement struct {
	text string
	line int
	// file is set once it is among those of a dotenvFile.
	file string
}

var statementPattern = lazy.Regexp{Pattern: `(?s)[^\n=:#]*[=:][ \t]*(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')[^\n]*\n?|[^\n]*\n?`}

// statements cuts a dotenv file up. The library gets one statement at a time
// because, given a whole file, it names no line for a bad reference and lets
// an outer variable hide one that the file has just set.
func statements(text string) []statement {
	var all []statement
	line := 1
	for _, s := range statementPattern.Get().FindAllString(text, -1) {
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

func (f *dotenvFile) givesLast(below *Scope) bool {
	for name, then := range f.inputs {
		if lookupInput(below, name) != then {
			return false
		}
	}
	return f.last != nil && f.last.open == below.open
}

// dotenvKey tells the adjacent .env from the same file in env_files, where it has no .env.local over it.
type dotenvKey struct {
	path     string
	adjacent bool
}

// LocalSuffix makes the name of the file that goes over the adjacent .env.
const LocalSuffix = ".local"

func (e *Evaluator) readDotenv(path string, adjacent bool) *dotenvFile {
	key := dotenvKey{path, adjacent}
	if file, ok := e.files[key]; ok {
		return file
	}
	file := &dotenvFile{statements: e.readStatements(path, adjacent)}
	if adjacent && filepath.Base(path) == ".env" {
		// Reading a FIFO would take its content from the program that it is meant for.
		if info, err := os.Stat(path + LocalSuffix); err != nil || info.Mode().IsRegular() {
			file.statements = overlay(file.statements, e.readStatements(path+LocalSuffix, true))
		}
	}
	e.files[key] = file
	return file
}

func (e *Evaluator) readStatements(path string, adjacent bool) []statement {
	var all []statement
	data, err := e.Read(path)
	switch {
	case absent(err, adjacent):
		return nil
	case err != nil:
		err = errors.New("cannot read the file: " + Cause(err))
	default:
		data, err = config.Text(path, data)
		all = statements(string(data))
	}
	if err != nil {
		e.Report(Problem{Diagnostic: config.FaultsOf(path, err)[0]})
	}
	for i := range all {
		all[i].file = path
	}
	return all
}

// overlay orders the statements of .env and .env.local so that the second file wins, and each can
// build on the other: URL=pg://$HOST in .env must come after a HOST in .env.local.
func overlay(base, local []statement) []statement {
	overridden := map[string]bool{}
	for _, s := range local {
		overridden[s.name()] = true
	}
	var early, late []statement
	postponed := map[string]bool{}
	place := func(s statement, postpone bool) {
		if postpone || postponed[s.name()] || s.uses(postponed) {
			postponed[s.name()] = true
			late = append(late, s)
		} else {
			early = append(early, s)
		}
	}
	for _, s := range base {
		place(s, !overridden[s.name()] && s.uses(overridden))
	}
	for _, s := range local {
		place(s, false)
	}
	return slices.Concat(early, late)
}

// uses reports whether the statement refers to one of some variables.
func (s statement) uses(names map[string]bool) bool {
	return len(names) > 0 && slices.ContainsFunc(References(s.text), func(name string) bool { return names[name] })
}

// dotenvScope evaluates a dotenv file on top of below.
func (e *Evaluator) dotenvScope(below *Scope, path string, adjacent bool) *Scope {
	file := e.readDotenv(path, adjacent)
	if file.givesLast(below) {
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
		at := Problem{Diagnostic: config.Diagnostic{Position: config.Position{File: s.file, Line: s.line}}, atStart: below.open}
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
