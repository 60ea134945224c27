package environ

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/compose-spec/compose-go/v2/template"
	"github.com/sirupsen/logrus"

	"kranz/translate/lazy"
)

const (
	// maxValue is the longest string that execve takes (MAX_ARG_STRLEN).
	maxValue = 128 << 10
	// maxReferences bounds the template library, whose cost is the length of a
	// value times the number of its ${NAME:-default} references.
	maxReferences = 256
)

var (
	errTooLong   = errors.New("the value is longer than 128 KiB, the most that Linux passes to a program")
	errMalformed = errors.New(`"${" must start a reference such as ${NAME} or ${NAME:-default}; write "$$" for a literal "$"`)
)

// The template library logs every unset name through the global logger.
var silenceLogrus = sync.OnceFunc(func() { logrus.SetOutput(io.Discard) })

// Lookup returns the value of a variable and whether it is set.
type Lookup func(name string) (string, bool)

// Expand replaces $$ and references such as $NAME, ${NAME:-default} and ${NAME^^}
// in text, once. It also returns the unset names that had no default.
func Expand(text string, lookup Lookup) (value string, unset []string, err error) {
	return expand(text, lookup, func(_, _, _ string) {})
}

func expand(text string, lookup Lookup, derived func(name, value, result string)) (value string, unset []string, err error) {
	if !strings.Contains(text, "$") && len(text) <= maxValue {
		return text, nil, nil
	}
	unset, err = guard(text, lookup, func(lookup Lookup) (err error) {
		value, err = substitute(text, lookup, derived)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	return value, unset, nil
}

// guard runs one expansion of text by the Compose libraries. It holds them to
// the limits, notes unset names, and keeps the text, which may be a secret,
// out of their errors.
func guard(text string, lookup Lookup, run func(Lookup) error) (unset []string, err error) {
	if len(text) > maxValue {
		return nil, errTooLong
	}
	if strings.Count(text, "${") > maxReferences {
		return nil, errors.New("the value has more than 256 ${...} references")
	}
	silenceLogrus()
	size := len(text)
	missing := map[string]bool{}
	err = run(func(name string) (string, bool) {
		value, ok := lookup(name)
		if !ok && !missing[name] && len(missing) < maxReferences {
			if missing[name] = true; !hasOperator(text, name) {
				unset = append(unset, name)
			}
		}
		if size += len(value); size > maxValue {
			return "", ok
		}
		return value, ok
	})
	if size > maxValue {
		return nil, errTooLong
	}
	if _, invalid := errors.AsType[*template.InvalidTemplateError](err); invalid {
		return nil, errMalformed
	}
	return unset, err
}

// hasOperator reports whether text says what to do when name is unset.
func hasOperator(text, name string) bool {
	return slices.ContainsFunc([]string{":", "-", "+", "?"}, func(operator string) bool {
		return strings.Contains(text, "${"+name+operator)
	})
}

// doubledDollar matches "$$" with what it escapes, if anything.
var doubledDollar = lazy.Regexp{Pattern: `\$(\$[\w{(?!@#*])|(\$\$)`}

// Script returns shell text as the shell gets it. A "$$" directly before what
// can follow a "$" is an escape for one "$"; any other is the shell's own.
func Script(text string) string {
	if !strings.Contains(text, "$$") {
		return text
	}
	return doubledDollar.Get().ReplaceAllString(text, "$1$2")
}
