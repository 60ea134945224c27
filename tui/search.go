package tui

import (
	"regexp"
	"strings"

	"github.com/gdamore/tcell/v2"

	"kranz/tui/text"
)

// search is what a log pane looks for. The zero value looks for nothing.
type search struct {
	text    string
	pattern *regexp.Regexp
	// highlight keeps the lines that do not match.
	highlight bool
}

// newSearch ignores case unless the text has a capital.
func newSearch(typed string, highlight bool) (s search, err error) {
	s = search{text: typed, highlight: highlight}
	if typed == "" {
		return s, nil
	}
	if typed == strings.ToLower(typed) {
		typed = "(?i)" + typed
	}
	s.pattern, err = regexp.Compile(typed)
	return s, err
}

func (s search) mode() string {
	if s.highlight {
		return "highlight"
	}
	return "filter"
}

func (p *logPane) setSearch(s search) {
	if p.search = s; s.pattern == nil {
		p.resume()
	}
}

// searchBar takes the footer's place while a search is typed. The logs follow each key.
type searchBar struct {
	*app
	input   *input
	buttons []binding
	invalid bool
}

func (a *app) openSearch() {
	logs := a.session.logs
	a.view.detailsInFront = false
	if a.view.focus == detailsPanel {
		a.focusOn(logsPanel)
	}
	bar := &searchBar{app: a}
	bar.input = newInput(logs.search.text, func(typed string) {
		s, err := newSearch(typed, logs.search.highlight)
		if bar.invalid = err != nil; !bar.invalid {
			logs.setSearch(s)
		}
	})
	bar.buttons = []binding{
		on("Tab", "", func() { logs.search.highlight = !logs.search.highlight }).
			hinted(func() string { return search{highlight: !logs.search.highlight}.mode() }),
		button("Enter", "keep", func() {
			if a.search = nil; logs.search.highlight && logs.search.pattern != nil {
				logs.step(-1)
			}
		}).only(func() bool { return !bar.invalid }),
		button("Esc", "clear", func() { a.search = nil; logs.setSearch(search{}) }),
	}
	a.search = bar
}

func (b *searchBar) press(event *tcell.EventKey) {
	if !dispatch(b.buttons, event) {
		b.input.press(event)
	}
}

func (b *searchBar) draw(c text.Canvas) {
	label := text.New(b.look.Accent.Bold(true), " "+b.session.logs.search.mode()+" /")
	if b.invalid {
		label = text.New(b.look.Bad.Bold(true), " bad regexp /")
	}
	hints := min(37, c.Dx()/2)
	c.Print(0, 0, label)
	b.drawHints(c.Columns(c.Dx()-hints, hints), b.buttons)
	b.input.draw(c.Columns(label.Width(), c.Dx()-hints-label.Width()-1), b.look.Normal)
}
