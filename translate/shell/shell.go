// Package shell answers questions about shell text from its syntax tree. It runs
// and expands nothing. Of text that does not parse, each function claims the least.
package shell

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// longest is the most that Linux passes as one argument. It also bounds the parser's recursion.
const longest = 128 << 10

// parse reads text as the given shell would, or as bash if that is not zsh.
func parse(program, text string) (*syntax.File, error) {
	if len(text) > longest {
		return nil, errors.New("it is longer than 128 KiB")
	}
	language := syntax.LangBash
	if filepath.Base(program) == "zsh" {
		language = syntax.LangZsh
	}
	// The newline makes a last backslash a continued line, which is what its writer meant.
	return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(text+"\n"), "")
}

// Program returns the program that text begins with, or "" where only a shell could tell.
func Program(shell, text string) string {
	file, err := parse(shell, text)
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}
	first := file.Stmts[0].Cmd
	for list, ok := first.(*syntax.BinaryCmd); ok; list, ok = first.(*syntax.BinaryCmd) {
		first = list.X.Cmd
	}
	call, ok := first.(*syntax.CallExpr)
	if !ok || slices.ContainsFunc(call.Assigns, func(a *syntax.Assign) bool { return a.Name.Value == "PATH" }) {
		return ""
	}
	words := withoutExec(call.Args)
	if len(words) == 0 {
		return ""
	}
	name := words[0].Lit()
	builtins := strings.Fields(". : alias cd command echo eval exit false printf read set shopt source test trap true type ulimit umask unset wait")
	if strings.ContainsAny(name, `*?[{~\`) || strings.HasPrefix(name, "-") || slices.Contains(builtins, name) {
		return ""
	}
	return name
}

func withoutExec(words []*syntax.Word) []*syntax.Word {
	if len(words) > 0 && words[0].Lit() == "exec" {
		return words[1:]
	}
	return words
}

// UsesArguments reports whether text names $@, $* or one of $1 and up, outside functions, whose $1 is their own.
func UsesArguments(shell, text string) (uses bool) {
	file, err := parse(shell, text)
	if err != nil {
		return strings.Contains(text, `"$@"`)
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil && strings.IndexAny(p.Param.Value, "@*123456789") == 0 {
			uses = true
		}
		_, isFunction := node.(*syntax.FuncDecl)
		return !isFunction
	})
	return uses
}

// UpToLastArgument returns text without its final comments and blank lines, if a word
// after that would be an argument of a program. Otherwise it returns "".
func UpToLastArgument(shell, text string) string {
	file, err := parse(shell, text)
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}
	last := file.Stmts[len(file.Stmts)-1]
	if last.Semicolon.IsValid() || !endsInProgram(last) {
		return ""
	}
	end := int(last.End().Offset())
	for node := range syntax.Preorder(file) {
		// The body of a here-document comes after the whole line that opens it.
		r, ok := node.(*syntax.Redirect)
		if ok && (r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc) && (r.Hdoc == nil || int(r.Hdoc.End().Offset()) >= end) {
			return ""
		}
	}
	return strings.TrimSuffix((text + "\n")[:end], "\\\n")
}

func endsInProgram(statement *syntax.Stmt) bool {
	switch c := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return endsInProgram(c.Y)
	case *syntax.TimeClause:
		return c.Stmt != nil && endsInProgram(c.Stmt)
	case *syntax.CallExpr:
		return len(withoutExec(c.Args)) > 0
	}
	return false
}

// Literal is a stretch of text in which a shell expands nothing.
type Literal struct {
	Start, End int
	// HereDocument is set for the body of one with a quoted delimiter. Any other is between single quotes.
	HereDocument bool
}

// Literals returns those of bash text.
func Literals(text string) (literals []Literal) {
	file, err := parse("bash", text)
	if err != nil {
		return nil
	}
	add := func(node syntax.Node, hereDocument bool) {
		end := min(int(node.End().Offset()), len(text))
		literals = append(literals, Literal{min(int(node.Pos().Offset()), end), end, hereDocument})
	}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.SglQuoted:
			add(n, false)
		case *syntax.Redirect:
			if delimiter := n.Word.Lit(); n.Hdoc != nil && (delimiter == "" || strings.Contains(delimiter, `\`)) {
				add(n.Hdoc, true)
			}
		}
	}
	return literals
}
