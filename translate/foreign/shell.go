package foreign

import (
	"iter"
	"regexp"
	"strings"
	"sync"

	"kranz/translate/environ"
)

// dollarsIn yields the offset of each "$" in shell text that is not the second
// of a pair, and how it is quoted: by a backslash, either quote, or 0.
func dollarsIn(text string) iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		var quote byte
		for i := 0; i < len(text); i++ {
			switch b := text[i]; {
			case b == '\\' && quote != '\'':
				if i++; i < len(text) && text[i] == '$' && !yield(i, b) {
					return
				}
			case quote == 0 && (b == '\'' || b == '"'):
				quote = b
			case b == quote && b != 0:
				quote = 0
			case b == '$':
				if !yield(i, quote) {
					return
				}
				if strings.HasPrefix(text[i:], "$$") {
					i++
				}
			}
		}
	}
}

// Script returns a native command that means what the shell text does. That is
// the text itself unless it holds the likes of $$x, which a native file reads as
// an escaped $x; the two dollars are then parted from what follows.
func Script(text string) string {
	if environ.Script(text) == text {
		return text
	}
	var out strings.Builder
	done := 0
	for i, quote := range dollarsIn(text) {
		if !strings.HasPrefix(text[i:], "$$") {
			continue
		}
		switch next := text[i:min(i+3, len(text))]; {
		case quote == '\\':
			out.WriteString(text[done:i] + `$""`)
			done = i + 1
		case environ.Script(next) == next:
		case quote == '\'':
			out.WriteString(text[done:i] + "$$''")
			done = i + 2
		default:
			out.WriteString(text[done:i] + "${$}")
			done = i + 2
		}
	}
	return out.String() + text[done:]
}

// shellWord turns a Process Compose value into one shell word with its references live.
func shellWord(text string) string {
	special := func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_-./:,=@%+", r) }
	if text != "" && !strings.ContainsFunc(text, special) {
		return text
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", "$", `\$`)
	return `"` + rewrite(text, escape.Replace, unchanged) + `"`
}

// literalHereDocument matches the start of one whose delimiter is quoted.
var literalHereDocument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<<-?[ \t]*['"\\](\w+)`) })

// hereDocumentReference returns the name in the first ${NAME} inside a here-document
// with a quoted delimiter, which is to a shell what single quotes are.
func hereDocumentReference(command string) string {
	delimiter := ""
	for line := range strings.Lines(strings.ReplaceAll(command, "$$", "")) {
		switch at := strings.Index(line, "${"); {
		case delimiter == "":
			if start := literalHereDocument().FindStringSubmatch(line); start != nil {
				delimiter = start[1]
			}
		case strings.TrimSpace(line) == delimiter:
			delimiter = ""
		case at >= 0:
			name, _ := splitReference(line[at:])
			return name
		}
	}
	return ""
}

// quotedReference returns the name in the first ${NAME} that stands between
// single quotes, where Process Compose expands it and a shell does not.
func quotedReference(command string) string {
	for i, quote := range dollarsIn(command) {
		if quote == '\'' && strings.HasPrefix(command[i:], "${") {
			name, _ := splitReference(command[i:])
			return name
		}
	}
	return ""
}
