package tui

import (
	"strings"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"kranz/translate/ansi"
	"kranz/tui/text"
)

// input is a line of text being edited.
type input struct{ field *tview.InputField }

func newInput(value string, changed func(string)) *input {
	field := tview.NewInputField().SetText(value).SetChangedFunc(changed)
	field.Focus(func(tview.Primitive) {})
	return &input{field}
}

func (in *input) press(event *tcell.EventKey) {
	in.field.InputHandler()(event, func(tview.Primitive) {})
}

func (in *input) paste(pasted string) {
	in.field.PasteHandler()(ansi.Plain(strings.ReplaceAll(strings.TrimRight(pasted, "\n"), "\n", " ")), func(tview.Primitive) {})
}

func (in *input) draw(c text.Canvas, style tcell.Style) {
	if c.Empty() {
		return
	}
	_, background, _ := c.Paint(style).Decompose()
	in.field.SetBackgroundColor(background)
	in.field.SetFieldStyle(c.Paint(style)).SetRect(c.Min.X, c.Min.Y, c.Dx(), 1)
	in.field.Draw(c.Screen)
}
