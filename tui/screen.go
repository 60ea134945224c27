package tui

import "github.com/gdamore/tcell/v2"

// steadyScreen draws each frame aside and passes on only the cells that differ.
// tview clears the screen before every frame, after which tcell would send all
// of its text again: slow over a network, and the end of a mouse selection.
type steadyScreen struct {
	tcell.Screen
	frame tcell.CellBuffer
}

// Init does nothing. The screen is initialised beforehand, since tview would ignore an error.
func (s *steadyScreen) Init() error { return nil }

// Clear begins a frame.
func (s *steadyScreen) Clear() {
	columns, rows := s.Size()
	if wasColumns, wasRows := s.frame.Size(); columns != wasColumns || rows != wasRows {
		s.frame.Resize(columns, rows)
		// tcell does not repaint a cell that was never set, though a resize may have moved text into it.
		s.Screen.Fill(' ', tcell.StyleDefault)
	}
}

// Fill fills the frame.
func (s *steadyScreen) Fill(r rune, style tcell.Style) { s.frame.Fill(r, style) }

// Put puts the first character of text into the frame.
func (s *steadyScreen) Put(x, y int, text string, style tcell.Style) (rest string, width int) {
	return s.frame.Put(x, y, text, style)
}

// SetContent is Put for tview's widgets.
func (s *steadyScreen) SetContent(x, y int, primary rune, combining []rune, style tcell.Style) {
	s.frame.Put(x, y, string(primary)+string(combining), style)
}

// Show sends the frame.
func (s *steadyScreen) Show() {
	columns, rows := s.frame.Size()
	for y := range rows {
		for x := 0; x < columns; {
			text, style, width := s.frame.Get(x, y)
			if shown, shownStyle, _ := s.Get(x, y); shown != text || shownStyle != style {
				s.Screen.Put(x, y, text, style)
			}
			x += width
		}
	}
	s.Screen.Show()
}
