package tui

import (
	"context"
	"image"
	"slices"
	"time"

	"github.com/gdamore/tcell/v2"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units"
)

// proseWidth is the widest that a dialog sets sentences.
const proseWidth = 68

// sheet is a dialog over the panels: lines that scroll, and buttons.
type sheet struct {
	title string
	// alarm draws it in the colour of failure.
	alarm bool
	// tight lets it cover the header and the footer, and puts its buttons in the border.
	tight bool
	body  func(width int) []text.Line
	// buttons come before the keys that move and close. With modal set, none closes it.
	buttons []binding
	modal   bool
	// choices, if set, says which lines of the body the cursor can be on.
	choices func() (first, count int)
	cursor  int
	// input, if set, is edited in the cursor's line from column inputAt on.
	input   *input
	inputAt int
	// moved is called when the cursor has, and refresh when the runtime has changed.
	moved, refresh func()

	app       *app
	ctx       context.Context
	cancel    context.CancelFunc
	top, rows int
}

func (a *app) open(s *sheet) {
	s.app = a
	s.ctx, s.cancel = context.WithCancel(a.ctx)
	if !s.modal {
		s.buttons = append(s.buttons, button("Esc q", "close", s.close))
	}
	a.sheets = append(a.sheets, s)
}

func (a *app) topSheet() *sheet {
	if len(a.sheets) == 0 {
		return nil
	}
	return a.sheets[len(a.sheets)-1]
}

func (a *app) closeSheets() {
	for a.topSheet() != nil {
		a.topSheet().close()
	}
}

func (s *sheet) close() {
	s.cancel()
	s.app.sheets = slices.DeleteFunc(s.app.sheets, func(other *sheet) bool { return other == s })
}

// openLive opens a sheet that draws what load returns, and loads it again when
// the runtime changes and every so often.
func openLive[T any](a *app, s *sheet, load func(context.Context) (T, error), body func(value T, width int) []text.Line) {
	s.body = func(int) []text.Line { return []text.Line{text.New(a.look.Muted, "Loading…")} }
	again := make(chan struct{}, 1)
	s.refresh = func() {
		select {
		case again <- struct{}{}:
		default:
		}
	}
	a.open(s)
	go func() {
		for s.ctx.Err() == nil {
			began := time.Now()
			value, err := load(s.ctx)
			a.queue.post(s.ctx, func() {
				s.body = func(width int) []text.Line {
					if err != nil {
						return text.Paragraphs(a.look.Bad, units.Explain(err).Message, width)
					}
					return body(value, width)
				}
			})
			// Steady output changes the runtime several times a second.
			sleep(s.ctx, min(10*time.Since(began), 2*time.Second))
			select {
			case <-again:
			case <-time.After(2 * time.Second):
			case <-s.ctx.Done():
			}
		}
	}()
}

// confirm asks before doing something.
func (a *app) confirm(title, verb string, body func(width int) []text.Line, do func()) {
	s := &sheet{title: title, modal: true, body: func(width int) []text.Line { return body(min(width, proseWidth)) }}
	s.buttons = []binding{button("y Enter", verb, func() { s.close(); do() }), button("n Esc q", "cancel", s.close)}
	a.open(s)
}

// prose is a body of plain paragraphs.
func (a *app) prose(paragraphs string) func(int) []text.Line {
	return func(width int) []text.Line { return text.Paragraphs(a.look.Normal, paragraphs, min(width, proseWidth)) }
}

func (s *sheet) press(event *tcell.EventKey) {
	switch key := event.Key(); {
	case s.input != nil && !slices.Contains([]tcell.Key{tcell.KeyEnter, tcell.KeyEsc, tcell.KeyTab, tcell.KeyBacktab, tcell.KeyUp, tcell.KeyDown}, key):
		s.input.press(event)
	case !dispatch(s.buttons, event):
		dispatch(movement(s.move, func() int { return s.rows }), event)
	}
}

func (s *sheet) move(rows int) {
	if s.choices == nil {
		s.top = max(s.top+rows, 0)
		return
	}
	_, count := s.choices()
	if s.cursor = max(0, min(s.cursor+rows, count-1)); s.moved != nil {
		s.moved()
	}
}

func (s *sheet) draw(area text.Canvas) {
	// Around the body are the border and a margin, and below it a blank row and the buttons.
	padX, padY := 4, 4
	if s.tight {
		padY = 2
	}
	a := s.app
	lines := s.body(area.Dx() - padX)
	width := max(text.Plain(s.title).Width()+2, 36)
	hints := 0
	for _, b := range s.buttons {
		label, _ := a.hintOf(b)
		hints += label.Width() + 2
	}
	for _, line := range lines {
		width = max(width, line.Width(), hints)
	}
	width, s.rows = min(width+padX, area.Dx()), max(min(len(lines), area.Dy()-padY), 0)
	outer := area.Columns((area.Dx()-width)/2, width).Rows((area.Dy()-s.rows-padY)/2, s.rows+padY)

	first, count := 0, 0
	if s.choices != nil {
		first, count = s.choices()
		s.cursor = max(0, min(s.cursor, count-1))
		if s.top = model.Reveal(s.top, first+s.cursor, s.rows, len(lines)); s.cursor == 0 && first < s.rows {
			s.top = 0
		}
	}
	s.top = max(0, min(s.top, len(lines)-s.rows))
	border := a.look.Accent
	if s.alarm {
		border = a.look.Bad
	}
	area.Part(outer.Union(outer.Add(image.Pt(1, 0))).Union(outer.Sub(image.Pt(1, 0)))).Clear()
	c := drawFrame(outer, border, text.New(border.Bold(true), s.title), a.more(len(lines)-s.top-s.rows))
	a.onWheel(outer, s.move)
	buttons := c.Rows(c.Dy()-1, 1)
	if s.tight {
		buttons = outer.Rows(outer.Dy()-1, 1).Columns(2, hints)
		buttons.Clear()
		buttons = buttons.Columns(1, hints)
	}
	a.drawHints(buttons, s.buttons)
	c = c.Rows(0, s.rows)
	c.Lines(lines[s.top:])
	for choice := max(0, s.top-first); choice < count && first+choice < min(s.top+s.rows, len(lines)); choice++ {
		s.drawChoice(c.Rows(first+choice-s.top, 1), choice, lines[first+choice])
	}
}

func (s *sheet) drawChoice(c text.Canvas, choice int, line text.Line) {
	a := s.app
	a.onClick(c, func(double bool) {
		again := choice == s.cursor
		s.move(choice - s.cursor)
		if b := s.buttons[0]; (double || again) && b.applies() {
			b.do()
		}
	})
	if choice != s.cursor {
		return
	}
	c.Print(0, 0, line.Left(c.Dx()).In(a.look.Accent.Reverse(true)))
	if s.input != nil {
		s.input.draw(c.Columns(s.inputAt, c.Dx()), a.look.Normal.Underline(true))
	}
}
