package tui

import (
	"fmt"
	"slices"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units"
)

func (p *logPane) draw(outer text.Canvas, shared bool) {
	a := p.app
	tabs := []tab{{logsPanel, "Logs"}}
	if shared {
		tabs = []tab{{detailsPanel, "Details"}, tabs[0]}
	}
	c := a.drawPanel(outer, logsPanel, tabs, p.title(), p.status())
	a.onWheel(outer, p.move)
	banner := p.banner(c.Dx())
	banner = banner[:min(len(banner), c.Dy()/3)]
	c.Lines(banner)
	p.drawLines(c.Rows(len(banner), c.Dy()))
}

func (p *logPane) drawPinned(outer text.Canvas) {
	look := p.app.look
	p.app.onWheel(outer, p.move)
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
	return text.Join(text.Space(2), text.New(look.Bold, p.key.Name).Clip(32), scope)
}

// status says how the view differs from all of the newest output.
func (p *logPane) status() text.Line {
	look := p.app.look
	var searched, reading, paused text.Line
	if p.search.pattern != nil {
		searched = text.New(look.Accent, p.search.mode()+" /"+p.search.text+"/").Clip(40)
		if !p.loaded || p.paging {
			reading = text.New(look.Muted, "searching…")
		}
	}
	if p.lines.Held {
		if paused = text.New(look.Busy, "PAUSED"); p.lines.Unseen > 0 {
			paused = paused.Add(look.Busy, " +"+roughly(p.lines.Unseen))
		}
	}
	return text.Join(text.Space(2), reading, searched, paused)
}

// banner says, above the output, why the focused service or action is not well.
func (p *logPane) banner(width int) []text.Line {
	row := p.roster.Focused()
	var word, sentence string
	switch {
	case p.run != 0 && p.run != p.newest:
	case row.Kind == model.ServiceRow && len(model.Troubled(row.Services)) > 0:
		word, sentence = phaseOf(row.Services[0]), headline(row.Services[0])
	case row.Kind == model.ActionRow && row.Actions[0].State.Error != "":
		word, sentence = string(row.Actions[0].State.Status), row.Name+" "+row.Actions[0].State.Error
	}
	if sentence == "" {
		return nil
	}
	symbol, style := p.app.symbolOf(word)
	lines := text.Hang(text.New(style, symbol+" "), text.New(style.Bold(true), sentence), width)
	for _, cause := range p.details.causes() {
		lines = append(lines, text.Hang(text.Space(2), cause, width)...)
	}
	return lines
}

func (p *logPane) drawLines(c text.Canvas) {
	look := p.app.look
	p.width, p.rows = c.Dx(), c.Dy()
	switch {
	case p.problem != "":
		c.Lines(text.Paragraphs(look.Bad, p.problem, c.Dx()))
	case len(p.lines.Lines) > 0:
		c.Lines(p.visible())
	case p.loaded && p.query().Grep != nil:
		c.Print(0, 0, text.New(look.Muted, "No line matches."))
	case p.loaded:
		c.Print(0, 0, text.New(look.Muted, "No output."))
	}
}

// visible renders only the lines in view, from the bottom up.
func (p *logPane) visible() []text.Line {
	var rows []text.Line
	at, below := p.lines.Bottom()
	for ; at >= 0 && len(rows) < p.rows; at, below = at-1, 0 {
		line := p.render(p.lines.Lines[at], at == p.lines.Match())
		rows = slices.Concat(line[:max(len(line)-below, 1)], rows)
	}
	return rows[max(0, len(rows)-p.rows):]
}

// render returns the rows of one line of output.
func (p *logPane) render(e units.Event, current bool) []text.Line {
	look, view := p.app.look, p.app.view
	base := look.Normal
	switch {
	case e.Source == "kranz":
		base = look.Muted
	case e.Raw != e.Text: // it has colours of its own
	case e.Level == "error":
		base = look.Bad
	case e.Level == "warn":
		base = look.Busy
	}
	line := text.Output(e, base)
	if p.search.pattern != nil {
		mark := look.Busy.Reverse(true)
		if current {
			mark = look.Accent.Reverse(true).Bold(true).Underline(true)
		}
		line = line.Mark(p.search.pattern, mark)
	}
	var prefix text.Line
	if view.timestamps {
		prefix = text.New(look.Muted, e.Timestamp.Local().Format("15:04:05.000 "))
	}
	if !p.single() {
		width := 0
		for _, stream := range p.streams {
			width = max(width, len(stream))
		}
		prefix = prefix.Then(text.New(look.Accent, e.Stream).Left(min(width, p.width/4))).Add(look.Muted, " │ ")
	}
	if view.wrap {
		return text.Hang(prefix, line, p.width)
	}
	return []text.Line{prefix.Then(line.Skip(p.column))}
}
