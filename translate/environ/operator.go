package environ

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/compose-spec/compose-go/v2/template"
	"mvdan.cc/sh/v3/pattern"
)

// operation matches an escaped dollar, ${#NAME}, or a reference with one of the
// shell's string operators, which Process Compose has and Docker Compose lacks.
var operation = sync.OnceValue(func() *regexp.Regexp {
	const name, operand = `([A-Za-z_]\w*)`, `(?:[^{}]|\{[^{}]*\})*`
	return regexp.MustCompile(`\$\$|\$\{#` + name + `\}|\$\{` + name + `(\^\^?|,,?|[#%/]` + operand + `|:[ \d$]` + operand + `)\}`)
})

// substitute is template.Substitute with the string operators. Derived is told
// what each of them made of a variable's value.
func substitute(text string, lookup Lookup, derived func(name, value, result string)) (string, error) {
	// The library gets each operation as a variable, so a result is never read as syntax.
	operations := map[string]string{}
	text = operation().ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return found
		}
		standIn := "_kranz_operation_" + strconv.Itoa(len(operations))
		operations[standIn] = found
		return "${" + standIn + "}"
	})
	var failure error
	operand := func(text string) string {
		value, err := substitute(text, lookup, derived)
		if err != nil {
			failure = err
		}
		return value
	}
	size := 0
	expanded, err := template.Substitute(text, func(name string) (string, bool) {
		found, ok := operations[name]
		if !ok {
			return lookup(name)
		}
		parts := operation().FindStringSubmatch(found)
		value, _ := lookup(parts[1] + parts[2])
		if parts[1] != "" {
			return strconv.Itoa(utf8.RuneCountInString(value)), true
		}
		result, err := operate(value, parts[3], operand)
		if size += len(result); err == nil && size > maxValue {
			err = errTooLong
		}
		if err != nil {
			failure = err
			return "", true
		}
		derived(parts[2], value, result)
		return result, true
	})
	if failure != nil {
		return "", failure
	}
	return expanded, err
}

// operate applies what follows a name, such as "^^" or "%.git", to its value.
func operate(value, operator string, expand func(string) string) (string, error) {
	sign := operator[:1]
	rest, doubled := strings.CutPrefix(operator[1:], sign)
	switch sign {
	case "^", ",":
		end := len(value)
		if !doubled {
			_, end = utf8.DecodeRuneInString(value)
		}
		if sign == "^" {
			return strings.ToUpper(value[:end]) + value[end:], nil
		}
		return strings.ToLower(value[:end]) + value[end:], nil
	case "#", "%":
		return trim(value, expand(rest), sign == "#", doubled)
	case "/":
		return replace(value, rest, doubled, expand)
	}
	return substring(value, expand(rest))
}

// trim removes the shortest or longest match of a glob from one end of value.
func trim(value, glob string, front, longest bool) (string, error) {
	// Matching costs the length of the value times that of the glob.
	const maxGlob = 256
	mode, kept := pattern.Shortest, "(.*)"
	if longest {
		mode, kept = 0, "(.*?)"
	}
	removed, err := pattern.Regexp(glob, mode)
	if err != nil || len(glob) > maxGlob {
		return "", errMalformed
	}
	whole := kept + "(?:" + removed + ")"
	if front {
		whole = "(?:" + removed + ")(.*)"
	}
	matcher, err := regexp.Compile("(?s)^" + whole + "$")
	if err != nil {
		return "", errMalformed
	}
	if match := matcher.FindStringSubmatch(value); match != nil {
		return match[1], nil
	}
	return value, nil
}

// replace applies OLD/NEW, #OLD/NEW or %OLD/NEW. As in Process Compose, OLD is plain text.
func replace(value, operands string, all bool, expand func(string) string) (string, error) {
	const slash = "\x00"
	anchor := ""
	if !all && strings.IndexAny(operands, "#%") == 0 {
		anchor, operands = operands[:1], operands[1:]
	}
	old, replacement, _ := strings.Cut(strings.ReplaceAll(operands, `\/`, slash), "/")
	old, replacement = expand(strings.ReplaceAll(old, slash, "/")), expand(strings.ReplaceAll(replacement, slash, "/"))
	switch {
	case anchor == "#" && strings.HasPrefix(value, old):
		return replacement + value[len(old):], nil
	case anchor == "%" && strings.HasSuffix(value, old):
		return value[:len(value)-len(old)] + replacement, nil
	case anchor != "", old == "":
		return value, nil
	case !all:
		return strings.Replace(value, old, replacement, 1), nil
	case strings.Count(value, old)*len(replacement) > maxValue:
		return "", errTooLong
	}
	return strings.ReplaceAll(value, old, replacement), nil
}

// substring applies OFFSET or OFFSET:LENGTH. A negative one counts from the end.
func substring(value, operands string) (string, error) {
	runes := []rune(value)
	for i, operand := range strings.SplitN(operands, ":", 2) {
		at, err := strconv.Atoi(strings.TrimSpace(operand))
		if err != nil {
			return "", errMalformed
		}
		if at < 0 {
			at += len(runes)
		}
		if at = max(0, min(at, len(runes))); i == 0 {
			runes = runes[at:]
		} else {
			runes = runes[:at]
		}
	}
	return string(runes), nil
}
