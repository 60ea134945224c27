package tui

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"kranz/tui/model"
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

// filter returns the pattern, unless lines that do not match it are kept.
func (s search) filter() *regexp.Regexp {
	if s.highlight {
		return nil
	}
	return s.pattern
}

// setSearch shows the newest matches of a filter. When a filter goes, the line
// that the user is at stays in view, among those that were hidden.
func (p *logPane) setSearch(s search) {
	filtered := p.search.filter() != nil
	p.search, p.onLoad = s, nil
	switch {
	case s.filter() != nil:
		p.resume()
	case filtered:
		p.followIfNearEnd = !p.lines.Held
		at, _ := p.lines.Place(p.view())
		p.lines.Put(model.PlaceMark, at)
	case s.pattern == nil:
		p.stopReading()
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
	// A filter that is only tried out leaves the view as it was.
	wasSearch, wasLines := logs.search, logs.lines
	wasLines.Lines = slices.Clone(wasLines.Lines)
	try := func(s search) {
		if logs.search.filter() != nil && s.filter() == nil {
			logs.search, logs.lines = wasSearch, wasLines
			logs.reload()
		}
		logs.setSearch(s)
	}
	bar := &searchBar{app: a}
	bar.input = newInput(logs.search.text, func(typed string) {
		s, err := newSearch(typed, logs.search.highlight)
		bar.invalid = err != nil
		if !bar.invalid {
			try(s)
		}
	})
	switchMode := func() {
		s := logs.search
		s.highlight = !s.highlight
		try(s)
	}
	bar.buttons = []binding{
		on("Tab", "", switchMode).hinted(usual, func() string { return search{highlight: !logs.search.highlight}.mode() }),
		button("Enter", "keep", func() {
			a.search = nil
			if logs.search.highlight && logs.search.pattern != nil {
				logs.stepToMatch(-1)
			}
		}).only(func() bool { return !bar.invalid }),
		button("Esc", "clear", func() {
			a.search = nil
			try(search{})
		}),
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
