package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Append adds arguments to an invocation of the action, as words that no shell
// reads. Shell text gets them as "$@": at its end, unless it uses them itself.
// Errors are *ArgumentError.
func (a *Action) Append(inv Invocation, args []string) (Invocation, error) {
	if len(args) == 0 {
		return inv, nil
	}
	refuse := func(format string, details ...any) (Invocation, error) {
		return inv, &ArgumentError{Message: fmt.Sprintf("cannot pass arguments to %s: ", a.ID()) + fmt.Sprintf(format, details...)}
	}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return refuse("one has a NUL character")
	}
	if a.Script == "" {
		inv.Command.Argv = slices.Concat(inv.Command.Argv, args)
		inv.Preview += " " + QuoteWords(args)
		return inv, nil
	}

	script := strings.TrimLeft(a.Script, " \t\n")
	code := shellCode(script)
	switch {
	case !slices.Contains([]string{"bash", "sh", "dash", "ash", "zsh", "ksh", "mksh"}, filepath.Base(a.Shell)):
		return refuse(`its shell, %s, has no "$@"; give the action an argv`, a.Shell)
	case usesArguments(withoutFunctions(code)):
		inv.Preview = "set -- " + QuoteWords(args) + "; " + strings.TrimSpace(script)
	case endsInCommand(code):
		inv.Preview = script[:len(code)] + " " + QuoteWords(args)
		script = script[:len(code)] + ` "$@"`
	default:
		return refuse(`its command does not end in a program that could take them; write "$@" where they belong`)
	}
	inv.Command.Argv = slices.Concat([]string{a.Shell, "-c", script, a.Shell}, args)
	return inv, nil
}

// shellCode returns shell text up to its last word, with x in place of what is
// quoted or escaped and spaces in place of comments. A $ in double quotes stays, with what it names.
func shellCode(script string) string {
	code := []byte(script)
	var quote byte
	for i := 0; i < len(code); i++ {
		switch c := script[i]; {
		case quote == 0 && c == '#' && (i == 0 || strings.IndexByte(" \t\n;&|(", code[i-1]) >= 0):
			for ; i < len(code) && script[i] != '\n'; i++ {
				code[i] = ' '
			}
		case c == '\\' && quote == 0 && (i+1 == len(code) || script[i+1] == '\n'):
			i += copy(code[i:], "  ") - 1 // the line goes on
		case c == '\\' && quote != '\'' && i+1 < len(code):
			code[i] = 'x'
			i++
			code[i] = 'x'
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
			code[i] = 'x'
		case quote != 0 && c == quote:
			quote = 0
			code[i] = 'x'
		case quote == '\'', quote == '"' && strings.IndexByte(" \t\n;&|()<>", c) >= 0:
			code[i] = 'x'
		}
	}
	return strings.TrimRight(string(code), " \t\n")
}

var functionHead = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\(\s*\)|\bfunction\s+[^\s(){}]+\s)\s*[{(]`)
})

// withoutFunctions drops from shellCode the bodies of functions, whose $1 is their own.
func withoutFunctions(code string) string {
	var outside strings.Builder
	for {
		head := functionHead().FindStringIndex(code)
		if head == nil {
			return outside.String() + code
		}
		outside.WriteString(code[:head[0]] + " ")
		opening, closing := byte('{'), byte('}')
		if code[head[1]-1] == '(' {
			opening, closing = '(', ')'
		}
		code = code[head[1]:]
		for depth := 1; depth > 0 && code != ""; code = code[1:] {
			switch code[0] {
			case opening:
				depth++
			case closing:
				depth--
			}
		}
	}
}

// usesArguments reports whether shellCode names $@, $* or one of $1 to $9.
func usesArguments(code string) bool {
	return slices.ContainsFunc(strings.Split(code, "$")[1:], func(rest string) bool {
		rest = strings.TrimPrefix(rest, "{")
		return rest != "" && strings.IndexByte("@*123456789", rest[0]) >= 0
	})
}

// endsInCommand reports whether a word after shellCode would be an argument, and
// not a syntax error, part of a here-document or a command of its own.
func endsInCommand(code string) bool {
	last := code
	for i := range len(code) {
		redirection := code[i] == '&' && i > 0 && strings.IndexByte("<>", code[i-1]) >= 0
		if strings.IndexByte(";&|\n", code[i]) >= 0 && !redirection {
			last = code[i+1:]
		}
	}
	hasDocument := strings.Contains(strings.ReplaceAll(code, "<<<", ""), "<<")
	closesGroup := strings.Count(last, ")") > strings.Count(last, "$(")
	words := slices.DeleteFunc(strings.Fields(last), func(word string) bool { return word == "exec" || strings.Contains(word, "=") })
	return len(words) > 0 && !hasDocument && !closesGroup && !slices.Contains([]string{"done", "fi", "esac", "}", "[["}, words[0])
}
