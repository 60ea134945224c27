package tui

import (
	"context"
	"errors"
	"image"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gdamore/tcell/v2"
	"github.com/rivo/tview"

	"kranz/translate/config"
	"kranz/tui/text"
	"kranz/tui/theme"
	"kranz/units"
	"kranz/units/fault"
)

// app is the whole interface, and tview's root primitive.
type app struct {
	*tview.Box
	ctx    context.Context
	quit   context.CancelFunc
	client *units.Client
	ui     *tview.Application
	screen tcell.Screen
	queue  *queue
	// copyOnHost is the function of that name, unless a test keeps the clipboard.
	copyOnHost func(text string) (where string)
	// lent says that another program has the terminal.
	lent atomic.Bool
	// applying counts the requests that are being carried out.
	applying sync.WaitGroup
	// exitWarnings are the warnings of calls that end with the interface, and are printed after it.
	exitWarnings fault.Warnings

	personal config.UI
	// background is the terminal's own, once it has been asked and has answered.
	background      tcell.Color
	askedBackground bool
	look            theme.Theme

	view viewState
	// session is nil while no runtime is chosen.
	session *session
	// sheets are the open dialogs, topmost last.
	sheets []*sheet
	search *searchBar
	notice notice
	// spots are what the mouse can reach in the last frame, topmost last.
	spots []spot
}

// spot is a place that takes the mouse. Any function may be nil.
type spot struct {
	image.Rectangle
	click func(double bool)
	wheel func(rows int)
	// drag is given points that count from the spot's corner.
	drag func(from, to image.Point, begins bool)
}

// newApp returns an interface on a screen that has been initialised.
func newApp(ctx context.Context, client *units.Client, screen tcell.Screen) *app {
	a := &app{Box: tview.NewBox(), client: client, screen: screen, queue: newQueue(), view: viewState{wrap: true}, copyOnHost: copyOnHost}
	a.ctx, a.quit = context.WithCancel(ctx)
	var err error
	if a.personal, err = theme.Personal(); err != nil {
		a.warn(err.Error())
	}
	a.restyle()
	a.ui = tview.NewApplication().SetScreen(&steadyScreen{Screen: screen}).SetRoot(a, true).EnablePaste(true).SetInputCapture(a.press)
	a.captureMouse()
	return a
}

// restyle takes up the look of the project on show, if any.
func (a *app) restyle() {
	var project config.UI
	if a.session != nil && a.session.snapshot != nil {
		project = a.session.snapshot.Project.UI
	}
	if a.look = theme.New(project, a.personal, a.background); a.look.Adaptive && !a.askedBackground {
		a.askedBackground = true
		a.askBackground()
	}
}

// run shows a project, or the list of runtimes for nil, until the user leaves.
func (a *app) run(project *units.Project) error {
	defer a.quit()
	if project == nil {
		a.showRuntimes()
	} else {
		a.attach(project)
	}
	go a.queue.pump(a.ctx, a.ui, a.settle)
	err := a.ui.Run()
	a.awaitHandover()
	if _, closed := errors.AsType[*tcell.EventError](err); closed {
		return nil // closing the terminal is one way to leave
	}
	return err
}

// awaitHandover gives a request that was made just before leaving the time to reach systemd, which finishes it.
func (a *app) awaitHandover() {
	ctx, applied := context.WithCancel(context.Background())
	go func() {
		a.applying.Wait()
		applied()
	}()
	sleep(ctx, 2*time.Second)
}

// captureMouse asks for clicks, drags and the wheel, but not for other motion, unless the logs are alone.
func (a *app) captureMouse() {
	if a.view.zoom {
		a.screen.DisableMouse()
	} else {
		a.screen.EnableMouse(tcell.MouseButtonEvents | tcell.MouseDragEvents)
	}
}

// settle brings what is being fetched into line with what is on show, after anything has happened.
func (a *app) settle() {
	if a.session != nil {
		a.session.settle()
	}
}

// press handles every key; tview redraws afterwards.
func (a *app) press(event *tcell.EventKey) *tcell.EventKey {
	defer a.settle()
	a.notice.clear()
	a.view.touched = true
	switch top := a.topSheet(); {
	case event.Key() == tcell.KeyCtrlC:
		a.quit()
	case top != nil:
		top.press(event)
	case a.search != nil:
		a.search.press(event)
	case a.session != nil:
		dispatch(a.session.keys, event)
	}
	return nil
}

// PasteHandler gives pasted text to the field being edited. It is never taken for keys.
func (a *app) PasteHandler() func(string, func(tview.Primitive)) {
	return func(pasted string, _ func(tview.Primitive)) {
		defer a.settle()
		if top := a.topSheet(); top != nil && top.input != nil {
			top.input.paste(pasted)
		} else if top == nil && a.search != nil {
			a.search.input.paste(pasted)
		}
	}
}

// MouseHandler passes clicks, drags and the wheel to the topmost spot that takes them.
func (a *app) MouseHandler() func(tview.MouseAction, *tcell.EventMouse, func(tview.Primitive)) (bool, tview.Primitive) {
	const wheelRows = 3
	return func(action tview.MouseAction, event *tcell.EventMouse, _ func(tview.Primitive)) (bool, tview.Primitive) {
		at := image.Pt(event.Position())
		if action == tview.MouseLeftDown {
			a.view.pressed, a.view.dragging = at, false
		}
		// tview reports the move to where a button is pressed before it reports the press.
		dragged := action == tview.MouseMove && a.view.down
		a.view.down = action == tview.MouseLeftDown || a.view.down && event.Buttons()&tcell.ButtonPrimary != 0
		for _, s := range slices.Backward(a.spots) {
			switch {
			case dragged && s.drag != nil && a.view.pressed.In(s.Rectangle):
				s.drag(a.view.pressed.Sub(s.Min), at.Sub(s.Min), !a.view.dragging)
				a.view.dragging = true
			case !at.In(s.Rectangle):
				continue
			case s.click != nil && (action == tview.MouseLeftClick || action == tview.MouseLeftDoubleClick):
				// tview calls any two quick clicks a double one, however far apart.
				s.click(action == tview.MouseLeftDoubleClick && at == a.view.clicked)
				a.view.clicked = at
			case s.wheel != nil && action == tview.MouseScrollUp:
				s.wheel(-wheelRows)
			case s.wheel != nil && action == tview.MouseScrollDown:
				s.wheel(wheelRows)
			default:
				continue
			}
			a.view.touched = true
			a.settle()
			return true, nil
		}
		return false, nil
	}
}

func (a *app) onClick(c text.Canvas, click func(double bool)) {
	a.spots = append(a.spots, spot{Rectangle: c.Rectangle, click: click})
}

func (a *app) onWheel(c text.Canvas, wheel func(rows int)) {
	a.spots = append(a.spots, spot{Rectangle: c.Rectangle, wheel: wheel})
}

func (a *app) onDrag(c text.Canvas, drag func(from, to image.Point, begins bool)) {
	a.spots = append(a.spots, spot{Rectangle: c.Rectangle, drag: drag})
}

// Draw draws one frame.
func (a *app) Draw(screen tcell.Screen) {
	width, height := screen.Size()
	c := text.Canvas{Rectangle: image.Rect(0, 0, width, height), Screen: screen, Paint: a.look.Paint}
	screen.Fill(' ', c.Paint(a.look.Normal))
	screen.HideCursor()
	a.spots = a.spots[:0]

	body := c.Rows(0, height-1)
	if !a.view.zoom {
		a.drawHeader(c.Rows(0, 1))
		body = c.Rows(1, height-2)
	}
	notice := a.notice.lines(a.look, width)
	body.Rows(body.Dy()-len(notice), len(notice)).Lines(notice)
	body = body.Rows(0, body.Dy()-len(notice))
	if s := a.session; s != nil && s.snapshot != nil {
		panels := body
		if a.topSheet() != nil {
			panels.Paint = func(tcell.Style) tcell.Style { return c.Paint(a.look.Muted) }
		}
		s.draw(panels)
	}
	switch footer := c.Rows(height-1, 1); {
	case a.topSheet() != nil:
		a.spots = a.spots[:0]
		if a.topSheet().tight {
			body = c
		}
		a.topSheet().draw(body)
	case a.search != nil:
		a.spots = a.spots[:0]
		a.search.draw(footer)
	case a.session != nil:
		a.drawHints(footer.Columns(1, width-2), a.session.keys)
	}
}
