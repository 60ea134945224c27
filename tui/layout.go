package tui

import (
	"image"
	"strings"

	"github.com/gdamore/tcell/v2"

	"kranz/tui/text"
)

// panel is one of the three that take the keyboard.
type panel int

const (
	listPanel panel = iota
	detailsPanel
	logsPanel
	panelCount
)

// viewState is how things are shown, whichever runtime they are of.
type viewState struct {
	focus panel
	// detailsInFront picks Details over Logs where they share a place.
	detailsInFront bool
	// logsShown says that the last frame had the logs in it.
	logsShown        bool
	zoom             bool
	wrap, timestamps bool
	// merged shows the logs of several services together, and raw shows JSON lines as they were printed.
	merged, raw bool
	// touched says that the user has taken over, so the cursor no longer goes to trouble by itself.
	touched bool
	// clicked is where the last click was, and pressed where the button last went down.
	clicked, pressed image.Point
	down, dragging   bool
}

func (a *app) focusOn(p panel) {
	a.view.focus = p
	if p != listPanel {
		a.view.detailsInFront = p == detailsPanel
	}
	if p != logsPanel && a.view.zoom {
		a.view.zoom = false
		a.captureMouse()
	}
}

func (a *app) toggleZoom() {
	if a.view.zoom {
		a.focusOn(listPanel)
		return
	}
	a.focusOn(logsPanel)
	a.view.zoom = true
	a.captureMouse()
}

// arrange places the panels, given the rows of the list and the services. The logs have the whole
// width, unless the services fill a column. Where there is no room for both, details and logs
// get the same rectangle. That goes by the screen's height, so that a notice does not change it.
func arrange(r image.Rectangle, screenHeight, rows, services int, focus panel) (list, details, logs image.Rectangle) {
	const borders, heading, wide, medium, tall, detailRows = 2, 1, 160, 120, 30, 8
	list, details, logs = r, r, r
	width, height := r.Dx(), r.Dy()
	band := height * 45 / 100
	switch {
	case width >= wide && services+heading+borders > band:
		list.Max.X = r.Min.X + min(width*45/100, 100)
		list.Max.Y = r.Min.Y + min(rows+heading+borders, height*2/3)
		details.Min.Y, details.Max.X, logs.Min.X = list.Max.Y, list.Max.X, list.Max.X
	case width >= medium && screenHeight >= tall:
		if focus != detailsPanel {
			band = min(max(rows+heading, detailRows)+borders, band)
		}
		list.Max.X, list.Max.Y = r.Min.X+width*3/5, r.Min.Y+band
		details.Min.X, details.Max.Y, logs.Min.Y = list.Max.X, list.Max.Y, list.Max.Y
	default:
		list.Max.Y = r.Min.Y + min(max(rows, 1)+borders, max(band, borders+1))
		details.Min.Y, logs.Min.Y = list.Max.Y, list.Max.Y
	}
	return list, details, logs
}

// draw draws the panels.
func (s *session) draw(c text.Canvas) {
	a := s.app
	if a.view.zoom {
		a.view.logsShown = true
		s.logs.drawLines(c)
		return
	}
	_, screenHeight := c.Screen.Size()
	list, details, logs := arrange(c.Rectangle, screenHeight, len(s.roster.Rows), len(s.roster.Services()), a.view.focus)
	s.list.draw(c.Part(list))
	shared := details == logs
	if a.view.logsShown = !shared || !a.view.detailsInFront; a.view.logsShown {
		area := c.Part(logs)
		if s.pinned != nil {
			height := area.Dy() * 2 / 5
			s.pinned.drawPinned(area.Rows(0, height))
			area = area.Rows(height, area.Dy())
		}
		s.logs.draw(area, shared)
	}
	if !shared || a.view.detailsInFront {
		s.details.draw(c.Part(details), shared)
	}
}

// tab is a panel's name in a border.
type tab struct {
	panel panel
	name  string
}

// drawPanel draws a panel's border with its tabs, and returns the inside.
func (a *app) drawPanel(c text.Canvas, p panel, tabs []tab, subject, corner text.Line) text.Canvas {
	border, active := a.look.Muted, a.look.Bold
	if a.view.focus == p {
		border, active = a.look.Accent, a.look.Accent.Bold(true)
	}
	a.onClick(c, func(bool) { a.focusOn(p) })
	var title text.Line
	for _, t := range tabs {
		style := a.look.Muted
		if t.panel == p {
			style = active
		}
		label := text.New(style, string(rune('1'+t.panel))+" "+t.name)
		title = text.Join(text.New(border, " ─ "), title, label)
		a.onClick(c.Rows(0, 1).Columns(3+title.Width()-label.Width(), label.Width()), func(bool) { a.focusOn(t.panel) })
	}
	return drawFrame(c, border, text.Join(text.New(border, " ─ "), title, subject), corner)
}

// drawFrame draws a border with a title at its top and a note in its lower
// right corner, and returns the inside.
func drawFrame(c text.Canvas, style tcell.Style, title, corner text.Line) text.Canvas {
	width, height := c.Dx(), c.Dy()
	rule, side := strings.Repeat("─", max(width-2, 0)), text.New(style, "│")
	c.Print(0, height-1, text.New(style, "╰"+rule+"╯"))
	c.Print(0, 0, text.New(style, "╭"+rule+"╮"))
	for y := 1; y < height-1; y++ {
		c.Print(0, y, side)
		c.Print(width-1, y, side)
	}
	pad := func(l text.Line) text.Line { return text.Space(1).Then(l.Clip(width - 6)).Then(text.Space(1)) }
	c.Print(2, 0, pad(title))
	if corner.Width() > 0 {
		c.Print(width-2-pad(corner).Width(), height-1, pad(corner))
	}
	return c.Rows(1, height-2).Columns(2, width-4)
}
