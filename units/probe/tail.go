package probe

import (
	"strings"
	"unicode"

	"kranz/translate/config"
)

const (
	maxDetail = 512
	// maxKept leaves room for a secret to be seen whole before the text is cut.
	maxKept = 16<<10 + maxDetail
)

// tail keeps the end of what is written to it.
type tail struct {
	masker *config.Masker
	kept   []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p[max(0, len(p)-maxKept):]...)
	t.kept = t.kept[max(0, len(t.kept)-maxKept):]
	return len(p), nil
}

func (t *tail) String() string {
	text := t.masker.Mask(string(t.kept))
	return oneLine(text[max(0, len(text)-maxDetail):])
}

// oneLine makes another program's text safe to show in a table or a terminal.
func oneLine(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), maxDetail)], "")
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
