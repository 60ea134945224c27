package foreign

import (
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/shell"
)

// Script returns a native command that means what the shell text does. That is
// the text itself unless it holds the likes of $$x, which a native file reads as
// an escaped $x; the two dollars are then parted from what follows.
func Script(text string) string {
	if environ.Script(text) == text {
		return text
	}
	quoted := make([]bool, len(text))
	for _, literal := range shell.Literals(text) {
		for i := literal.Start; i < literal.End; i++ {
			quoted[i] = !literal.HereDocument
		}
	}
	var out strings.Builder
	for i := 0; i < len(text); {
		piece := text[i:min(i+2, len(text))]
		written := piece
		switch next := text[i:min(i+3, len(text))]; {
		case next == `\$$` && !quoted[i]:
			written = `\$""`
		case piece[0] == '\\' && !quoted[i], piece == "$$" && environ.Script(next) == next:
		case piece == "$$" && quoted[i]:
			written = "$$''"
		case piece == "$$":
			written = "${$}"
		default:
			piece = piece[:1]
			written = piece
		}
		out.WriteString(written)
		i += len(piece)
	}
	return out.String()
}

// ShellWord turns a value into one shell word with its references live.
func ShellWord(text string) string {
	if config.QuoteWords([]string{text}) == text {
		return text
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", "$", `\$`)
	return `"` + rewrite(text, escape.Replace, unchanged) + `"`
}

// literalReference returns the name in the first ${NAME} that Process Compose expands and a shell
// does not: of those in here-documents with a quoted delimiter, or else of those between single quotes.
func literalReference(command string, inHereDocument bool) string {
	// $$ is an escaped dollar, so $$(date) must parse. The space keeps the offsets.
	for _, literal := range shell.Literals(strings.ReplaceAll(command, "$$", " $")) {
		text := strings.ReplaceAll(command[literal.Start:literal.End], "$$", "")
		if at := strings.Index(text, "${"); at >= 0 && literal.HereDocument == inHereDocument {
			name, _ := splitReference(text[at:])
			return name
		}
	}
	return ""
}
