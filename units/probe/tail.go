package probe

import (
	"strings"
	"unicode"
)

const maxDetail = 512

// tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p[max(0, len(p)-maxDetail):]...)
	t.kept = t.kept[max(0, len(t.kept)-maxDetail):]
	return len(p), nil
}

func (t *tail) String() string { return oneLine(string(t.kept)) }

// oneLine makes a stranger's text safe to show in a table or a terminal.
func oneLine(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), maxDetail)], "")
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
