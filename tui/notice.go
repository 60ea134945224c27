package tui

import (
	"slices"
	"strings"
	"time"

	"kranz/tui/text"
	"kranz/tui/theme"
	"kranz/units"
	"kranz/units/fault"
)

// notice is the message above the footer. It goes with the next key, or after a while.
type notice struct {
	messages []string
	warning  bool
	expiry   task
}

func (n *notice) clear() {
	n.expiry.stop()
	n.messages, n.warning = nil, false
}

func (n *notice) lines(look theme.Theme, width int) []text.Line {
	const most = 3
	mark := text.New(look.Accent, " › ")
	if n.warning {
		mark = text.New(look.Busy.Bold(true), " ! ")
	}
	var lines []text.Line
	for _, message := range n.messages {
		lines = append(lines, text.Hang(mark, text.Plain(message), width-1)...)
	}
	return lines[:min(len(lines), most)]
}

// say replaces the notice.
func (a *app) say(message string) {
	a.notice.clear()
	a.post(message, 4*time.Second)
}

// warn adds to the notice.
func (a *app) warn(messages ...string) {
	for _, message := range messages {
		a.notice.warning = true
		a.post(message, 12*time.Second)
	}
}

func (a *app) warnOf(warnings []fault.Text) {
	for _, warning := range warnings {
		a.warn(warning.String())
	}
}

// postWarning is a fault.Warn that adds to the notice from any goroutine.
func (a *app) postWarning(text fault.Text) { a.queue.post(a.ctx, func() { a.warn(text.String()) }) }

func (a *app) post(message string, life time.Duration) {
	if !slices.Contains(a.notice.messages, message) {
		a.notice.messages = slices.Insert(a.notice.messages, 0, message)
	}
	ctx := a.notice.expiry.restart(a.ctx)
	time.AfterFunc(life, func() { a.queue.post(ctx, a.notice.clear) })
}

// fail shows an error until it is dismissed.
func (a *app) fail(err error) {
	e := units.Explain(err)
	a.notice.clear()
	a.open(&sheet{title: "Error", alarm: true, body: func(width int) []text.Line {
		lines := text.Paragraphs(a.look.Normal, strings.TrimSpace(e.Message), min(width, proseWidth))
		if !e.Hint.IsZero() {
			lines = slices.Concat(lines, []text.Line{nil}, text.Paragraphs(a.look.Muted, e.Hint.String(), min(width, proseWidth)))
		}
		return lines
	}})
}
