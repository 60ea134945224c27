package logs

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// required is some texts, one of which is in every match of a pattern. Looking for them
// rules out a line many times faster than the pattern does. The empty text rules out none.
type required struct {
	texts []string
	// anyCase says that some of the pattern ignores case. The texts are then in lower case.
	anyCase bool
}

func requiredTexts(pattern *regexp.Regexp) required {
	tree, _ := syntax.Parse(pattern.String(), syntax.Perl) // it has been compiled, so it parses
	var r required
	r.texts = r.textsOf(tree)
	if r.anyCase {
		for i, text := range r.texts {
			r.texts[i] = foldCase(text)
		}
	}
	return r
}

func (r *required) textsOf(re *syntax.Regexp) (texts []string) {
	switch re.Op {
	case syntax.OpLiteral:
		folds := re.Flags&syntax.FoldCase != 0
		r.anyCase = r.anyCase || folds
		if !folds || slices.Max(re.Rune) <= unicode.MaxASCII {
			return []string{string(re.Rune)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return r.textsOf(re.Sub[0])
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			texts = append(texts, r.textsOf(choice)...)
		}
		return texts
	case syntax.OpConcat:
		for _, part := range re.Sub {
			found := r.textsOf(part)
			if texts == nil || byLength(slices.MinFunc(found, byLength), slices.MinFunc(texts, byLength)) > 0 {
				texts = found
			}
		}
		return texts
	}
	return []string{""}
}

func byLength(a, b string) int { return len(a) - len(b) }

// foldCase also turns the long s, which a pattern takes for an s and which is in lower case already.
func foldCase(text string) string { return strings.ReplaceAll(strings.ToLower(text), "ſ", "s") }

func (r required) foundIn(line string) bool {
	if r.anyCase {
		line = foldCase(line)
	}
	return slices.ContainsFunc(r.texts, func(text string) bool { return strings.Contains(line, text) })
}

// inJSON returns what a JSON line must have if it matches as it is shown: "status" for
// status=500. Each word that is shown was printed too, except for the name of the level.
func (r required) inJSON() required {
	printed := required{anyCase: r.anyCase}
	for _, text := range r.texts {
		words := strings.FieldsFunc(text, func(c rune) bool { return c > unicode.MaxASCII || !unicode.In(c, unicode.L, unicode.N) })
		words = slices.DeleteFunc(words, func(word string) bool { return strings.Contains("debug info warn error", strings.ToLower(word)) })
		printed.texts = append(printed.texts, slices.MaxFunc(append(words, ""), byLength))
	}
	return printed
}
