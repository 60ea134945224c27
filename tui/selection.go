package tui

import (
	"cmp"
	"context"
	"image"
	"strings"

	"kranz/translate/ansi"
	"kranz/tui/model"
	"kranz/units/logs"
	"kranz/units/words"
)

const (
	// Terminals drop a longer OSC 52 sequence without a word.
	maxCopyBytes = 512 << 10
	maxCopyLines = 10_000

	selectionIsFull = "A selection holds at most 5,000 lines or 8 MiB."
)

// toggleSelecting puts a cursor on the line that the user is at, or takes it away.
func (p *logPane) toggleSelecting() {
	if p.lines.Selecting() {
		p.lines.Mark = model.NoMark
		return
	}
	at, _ := p.lines.Place(p.view())
	p.lines.Put(model.LineMark, at)
	p.app.focusOn(logsPanel)
}

// toggleRange has the cursor extend the selection from where it is, or move alone again.
func (p *logPane) toggleRange() {
	mark := model.RangeMark
	if p.lines.Mark == model.RangeMark {
		mark = model.LineMark
	}
	p.lines.Put(mark, p.lines.Marked())
}

// moveMark moves the cursor of a selection. Home and End take it beyond the lines at hand.
func (p *logPane) moveMark(rows int) {
	b, direction := &p.lines, cmp.Compare(rows, 0)
	full := b.MoveMark(b.Marked()+rows, p.view())
	switch {
	case full:
		p.app.say(selectionIsFull)
	case rows != direction*far || !b.More(direction):
		p.prefetch(rows, false)
	case b.Mark == model.LineMark:
		p.loadEnd(direction)
	default:
		p.extendRange(direction)
	}
}

// extendRange takes page after page into a range, until the log ends, the range is full or the user moves the cursor.
func (p *logPane) extendRange(direction int) {
	b := &p.lines
	j, from := p.journal(), edge(b.Lines, direction)
	read(p, func(ctx context.Context) ([]logs.Event, error) { return j.next(ctx, from, direction, model.Page) }, func(page []logs.Event) {
		if b.Mark != model.RangeMark || b.Lines[b.Marked()] != from {
			return
		}
		full := b.Extend(page, direction, p.view())
		if full {
			p.app.say(selectionIsFull)
		} else if len(page) >= model.Page {
			p.extendRange(direction)
		}
	})
}

// drag selects from the line in which the mouse was pressed. Points count from the first row of lines.
func (p *logPane) drag(from, to image.Point, begins bool) {
	if len(p.shown) == 0 {
		return
	}
	lineAt := func(row int) int { return p.shown[max(0, min(row, len(p.shown)-1))] }
	if begins {
		p.lines.Put(model.RangeMark, min(lineAt(from.Y), len(p.lines.Lines)-1))
		p.app.focusOn(logsPanel)
	}
	// Past an edge, each move takes in lines from beyond the view.
	beyond := min(to.Y, 0) + max(to.Y-p.rows+1, 0)
	if p.lines.Selecting() {
		p.move(lineAt(to.Y) + beyond - p.lines.Marked())
	}
}

// copy puts the selected lines on the clipboard or, with none, the end of all that the view scrolls through.
func (p *logPane) copy() {
	if p.reading && p.lines.Selecting() {
		p.copyWaits = true // Home or End may still be on its way
		return
	}
	c := &clipping{labels: !p.single(), timestamps: p.app.view.timestamps}
	if selected := p.lines.Selected(); len(selected) > 0 {
		for _, at := range selected {
			c.add(p.lines.Lines[at])
		}
		p.lines.Put(model.PlaceMark, p.lines.Marked())
		p.app.toClipboard(c)
		return
	}
	q := p.query()
	if len(q.Selectors) == 0 {
		return
	}
	q.Tail = maxCopyLines
	q.OnCut = func() { c.cut = true }
	performOnLogs(p.session, func(reader *logs.Reader) (*logs.Page, error) {
		return reader.Read(p.ctx, q, func(e logs.Event) error {
			c.add(e)
			return nil
		})
	}, func(*logs.Page) { p.app.toClipboard(c) })
}

// clipping is lines as they were printed, without colours. It keeps the last that fit.
type clipping struct {
	labels, timestamps bool

	lines []string
	bytes int
	cut   bool
}

func (c *clipping) add(e logs.Event) {
	line := e.Text
	// The rest of a line that was split needs no label.
	begins := len(c.lines) == 0 || strings.HasSuffix(c.lines[len(c.lines)-1], "\n")
	if c.labels && begins {
		line = ansi.Plain(e.Stream) + " | " + line
	}
	if c.timestamps && begins {
		line = timestamp(e) + line
	}
	if !e.Split {
		line += "\n"
	}
	c.lines = append(c.lines, line)
	c.bytes += len(line)
	for c.bytes > maxCopyBytes {
		c.bytes -= len(c.lines[0])
		c.lines, c.cut = c.lines[1:], true
	}
}

func (a *app) toClipboard(c *clipping) {
	if len(c.lines) == 0 {
		a.say("There is nothing to copy.")
		return
	}
	what := words.Count(len(c.lines), "line")
	if c.cut {
		what = "the last " + what
	}
	a.copyText(strings.Join(c.lines, ""), what)
}
