package tui

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units/logs"
	"kranz/units/words"
)

func (p *logPane) draw(outer text.Canvas, shared bool) {
	a := p.app
	tabs := []tab{{logsPanel, "Logs"}}
	if shared {
		tabs = []tab{{detailsPanel, "Details"}, tabs[0]}
	}
	c := a.drawPanel(outer, logsPanel, tabs, p.title(), p.status())
	a.onWheel(outer, p.scroll)
	banner := p.banner(c.Dx())
	banner = banner[:min(len(banner), c.Dy()/3)]
	c.Lines(banner)
	c = c.Rows(len(banner), c.Dy())
	p.drawLines(c)
	p.drawMarks(outer.Part(c.Sub(image.Pt(1, 0))))
	a.onDrag(c, p.drag)
}

func (p *logPane) drawPinned(outer text.Canvas) {
	look := p.app.look
	p.app.onWheel(outer, p.scroll)
	p.drawLines(drawFrame(outer, look.Muted, text.New(look.Bold, "Pinned").Add(look.Muted, " ─ ").Then(p.title()), p.status()))
}

func (p *logPane) title() text.Line {
	look := p.app.look
	if len(p.streams) == 0 {
		return nil
	}
	scope := text.New(look.Muted, "ALL RUNS")
	if p.run != 0 {
		scope = text.New(look.Busy, fmt.Sprintf("RUN #%d/%d", p.run, p.newest))
	}
	var url text.Line
	if service := p.roster.Service(p.key.Name); p.key.Kind == model.ServiceRow && service != nil {
		url = text.New(look.Accent, service.URL)
	}
	return text.Join(text.Space(2), text.New(look.Bold, p.key.Name).Clip(32), scope, url)
}

// status says how the view differs from all of the newest output.
func (p *logPane) status() text.Line {
	look := p.app.look
	var searched, reading, selected, paused text.Line
	if p.search.pattern != nil {
		searched = text.New(look.Accent, p.search.mode()+" /"+p.search.text+"/").Clip(40)
	}
	if p.reading || !p.loaded && (p.search.pattern != nil || p.lines.Held) {
		reading = text.New(look.Muted, "searching…")
	}
	if lines := len(p.lines.Selected()); lines > 0 {
		selected = text.New(look.Accent, words.Count(lines, "line")+" selected")
	}
	if p.lines.Held {
		paused = text.New(look.Busy, "PAUSED")
		if unread := p.unread.Count(p.streams...); unread > 0 {
			paused = paused.Add(look.Busy, " +"+roughly(unread))
		}
	}
	return text.Join(text.Space(2), reading, selected, searched, paused)
}

// banner says, above the output, why the focused service or action is not well.
func (p *logPane) banner(width int) []text.Line {
	row := p.roster.Focused()
	var word, sentence string
	switch {
	case p.run != 0 && p.run != p.newest:
	case row.Kind == model.ServiceRow && row.Services[0].Assessment.InTrouble():
		word, sentence = phaseOf(row.Services[0]), headline(row.Services[0])
	case row.Kind == model.ActionRow && row.Actions[0].State.Error != "":
		word, sentence = string(row.Actions[0].State.Status), row.Name+" "+row.Actions[0].State.Error
	}
	if sentence == "" {
		return nil
	}
	symbol, style := p.app.symbolOf(word)
	if row.Kind == model.ServiceRow {
		style = p.app.troubleTone(row.Services[0])
	}
	lines := text.Hang(text.New(style, symbol+" "), text.New(style.Bold(true), sentence), width)
	for _, cause := range p.details.causes() {
		lines = append(lines, text.Hang(text.Space(2), cause, width)...)
	}
	return lines
}

func (p *logPane) drawLines(c text.Canvas) {
	look := p.app.look
	p.resize(c.Dx(), c.Dy())
	p.shown = nil
	switch {
	case p.problem != "":
		c.Lines(text.Paragraphs(look.Bad, p.problem, c.Dx()))
	case len(p.lines.Lines) > 0:
		c.Lines(p.visible())
	case p.loaded && p.search.filter() != nil:
		c.Print(0, 0, text.New(look.Muted, "No line matches."))
	case p.loaded:
		c.Print(0, 0, text.New(look.Muted, "No output."))
	}
}

// resize keeps a mark that is in view from leaving it.
func (p *logPane) resize(width, rows int) {
	if width == p.width && rows == p.rows {
		return
	}
	_, wasInView := p.lines.Place(p.view())
	p.width, p.rows = width, rows
	_, inView := p.lines.Place(p.view())
	if wasInView && !inView {
		p.lines.ShowMark(p.view())
	}
}

// visible renders only the lines in view, from the bottom up.
func (p *logPane) visible() []text.Line {
	b, look := &p.lines, p.app.look
	selected := b.Selected()
	var rows []text.Line
	at, below := b.Bottom()
	for ; at >= 0 && len(rows) < p.rows; at, below = at-1, 0 {
		line := p.render(b.Lines[at], at == b.Marked())
		_, isSelected := slices.BinarySearch(selected, at)
		// An error keeps the colours of all but its first line.
		if isSelected && (b.Selecting() || at == b.Marked()) {
			for i := range line {
				line[i] = line[i].Left(p.width).In(look.Accent.Reverse(true))
			}
		}
		for _, row := range slices.Backward(line[:max(len(line)-below, 1)]) {
			rows, p.shown = append(rows, row), append(p.shown, at)
		}
	}
	rows, p.shown = rows[:min(len(rows), p.rows)], p.shown[:min(len(rows), p.rows)]
	slices.Reverse(rows)
	slices.Reverse(p.shown)
	return rows
}

// drawMarks puts a bar beside the marked and the selected lines.
func (p *logPane) drawMarks(margin text.Canvas) {
	selected := p.lines.Selected()
	for y, at := range p.shown {
		if _, isSelected := slices.BinarySearch(selected, at); isSelected || at == p.lines.Marked() {
			margin.Print(0, y, text.New(p.app.look.Accent, "▌"))
		}
	}
}

// render returns the rows of one line of output.
func (p *logPane) render(e logs.Event, current bool) []text.Line {
	look, view := p.app.look, p.app.view
	line := p.app.output(e)
	if p.search.pattern != nil {
		mark := look.Busy.Reverse(true)
		if current {
			mark = look.Accent.Reverse(true).Bold(true).Underline(true)
		}
		line = line.Mark(p.search.pattern, mark)
	}
	var prefix text.Line
	if view.timestamps {
		prefix = text.New(look.Muted, timestamp(e))
	}
	if !p.single() {
		prefix = prefix.Then(p.label(e.Stream)).Add(look.Muted, " │ ")
	}
	if view.wrap {
		return text.Hang(prefix, line, p.width)
	}
	return []text.Line{prefix.Then(line.Skip(p.column))}
}

func timestamp(e logs.Event) string { return e.Timestamp.Local().Format("15:04:05.000 ") }

// label names a stream among several. Neighbours in the list differ in colour, and none has that of errors or warnings.
func (p *logPane) label(stream string) text.Line {
	colors := []tcell.Color{tcell.ColorTeal, tcell.ColorPurple, tcell.ColorGreen, tcell.ColorBlue, tcell.ColorFuchsia, tcell.ColorAqua}
	width, place := 0, 0
	for i, name := range p.streams {
		width = max(width, len(name))
		if name == stream {
			place = i
		}
	}
	return text.New(p.app.look.Normal.Foreground(colors[place%len(colors)]), stream).Left(min(width, p.width/4))
}

// output returns a line in its own colours or in that of its level. A JSON line reads as level, message and fields.
func (a *app) output(e logs.Event) text.Line {
	style := a.levelTone(e.Level, a.look.Normal)
	if entry, ok := e.Structured(); ok && !a.view.raw {
		level := entry.Level.String()
		line := text.New(a.levelTone(level, a.look.Good), strings.ToUpper(level))
		if entry.Message != "" {
			line = line.Add(style, " "+entry.Message)
		}
		for _, field := range entry.Fields {
			line = append(line, text.New(a.look.Muted, " "+field.Key+"=").Add(a.look.Normal, field.Value)...)
		}
		return line
	}
	switch {
	case e.Source == "kranz":
		style = a.levelTone(e.Level, a.look.Muted)
	case e.Raw != e.Text: // it has colours of its own
		style = a.look.Normal
	}
	return text.Output(e, style)
}

func (a *app) levelTone(level string, otherwise tcell.Style) tcell.Style {
	switch level {
	case "error":
		return a.look.Bad
	case "warn":
		return a.look.Busy
	case "debug":
		return a.look.Muted
	}
	return otherwise
}
