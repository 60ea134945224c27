package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units/record"
	"kranz/units/words"
)

// listPane is panel 1.
type listPane struct {
	*session
	// top is the first row in view, and rows how many are.
	top, rows int
}

// listColumns are the widths of the list's columns. One that no row needs is 0.
type listColumns struct {
	name, phase, ports, restarts, errors, unread int
	// total is what there is after the marks.
	total int
	// usage says that there is room for uptime, CPU and memory.
	usage bool
}

const (
	// markWidth holds the cursor and the check mark.
	markWidth  = 3
	usageWidth = 6
)

func (p *listPane) move(rows int) { p.roster.Move(rows) }

func (p *listPane) sideways(direction int) { p.roster.Expand(direction > 0) }

func (p *listPane) height() int { return p.rows }

func (p *listPane) enter() {
	if row := p.roster.Focused(); row.Expandable {
		p.roster.Expand(!row.Expanded)
	} else {
		p.app.focusOn(logsPanel)
	}
}

func (p *listPane) draw(outer text.Canvas) {
	a, roster := p.app, p.roster
	name := "Services"
	if roster.ByTag {
		name = "Tags"
	}
	var checked, position text.Line
	if n := len(roster.Checked(roster.Services())); n > 0 {
		checked = text.New(a.look.Accent, fmt.Sprintf("%d checked", n))
	}
	if len(roster.Rows) > outer.Dy()-2 {
		position = text.New(a.look.Muted, fmt.Sprintf("%d/%d", roster.Cursor+1, len(roster.Rows)))
	}
	a.drawPanel(outer, listPanel, []tab{{listPanel, name}}, checked, position)
	c := outer.Rows(1, outer.Dy()-2).Columns(1, outer.Dx()-2)
	a.onWheel(outer, func(rows int) { p.move(rows / 3) })
	if len(roster.Rows) == 0 {
		c.Print(1, 0, text.New(a.look.Muted, "There are no "+strings.ToLower(name)+"."))
		return
	}

	widths := p.columns(c.Dx())
	if c.Dy() > min(len(roster.Rows), 12) {
		c.Print(markWidth, 0, widths.heading().In(a.look.Muted))
		c = c.Rows(1, c.Dy())
	}
	p.rows = c.Dy()
	p.top = model.Reveal(p.top, roster.Cursor, p.rows, len(roster.Rows))
	for at := p.top; at < min(p.top+p.rows, len(roster.Rows)); at++ {
		p.drawRow(c.Rows(at-p.top, 1), at, widths)
	}
}

func (p *listPane) drawRow(c text.Canvas, at int, widths listColumns) {
	a, row := p.app, p.roster.Rows[at]
	line := text.Space(1).Then(p.checkMark(row)).Then(p.cells(row, widths)).Left(c.Dx())
	if at == p.roster.Cursor {
		line = text.New(a.look.Accent, "▌").Then(line.Skip(1))
		if a.inList() {
			style := a.look.Accent
			if row.Kind == model.ServiceRow && row.Services[0].Assessment.Down() {
				style = a.look.Bad
			}
			line = text.Space(1).Then(line.Skip(1)).In(style.Reverse(true))
		}
	}
	c.Print(0, 0, line)

	choose := func() { a.focusOn(listPanel); p.move(at - p.roster.Cursor) }
	a.onClick(c, func(double bool) {
		if choose(); double {
			p.enter()
		}
	})
	a.onClick(c.Columns(0, markWidth), func(bool) { choose(); p.roster.ToggleCheck() })
}

func (p *listPane) checkMark(row model.Row) text.Line {
	switch n := len(p.roster.Checked(row.Services)); {
	case len(row.Services) == 0:
		return text.Space(2)
	case n == 0:
		return text.New(p.app.look.Muted, "☐ ")
	case n < len(row.Services):
		return text.New(p.app.look.Accent, "- ")
	}
	return text.New(p.app.look.Accent.Bold(true), "☑ ")
}

func (p *listPane) columns(width int) listColumns {
	const gap = 2
	w := listColumns{name: len("NAME") + gap, phase: len("x restarting") + 1, unread: 6, total: width - markWidth}
	// Columns fit the rows near the view, so that a long list costs no more to draw.
	const near = 100
	for _, row := range p.roster.Rows[max(p.roster.Cursor-near, 0):min(p.roster.Cursor+near, len(p.roster.Rows))] {
		w.name = max(w.name, p.label(row).Width()+gap)
		if row.Kind != model.ServiceRow {
			continue
		}
		if ports := row.Services[0].Ports(); len(ports) > 0 {
			w.ports = max(w.ports, len(portList(ports))+gap, len("PORTS")+gap)
		}
		if restarts := row.Services[0].State.RestartCount; restarts > 0 {
			w.restarts = max(w.restarts, len(roughly(restarts))+gap)
		}
		if errors := row.Services[0].State.ErrorCount; errors > 0 {
			w.errors = max(w.errors, len(errorsOf(row.Services[0]))+gap)
		}
	}
	w.name, w.ports = min(w.name, width*3/10), min(w.ports, width/5)
	w.usage = markWidth+w.name+w.phase+w.ports+w.restarts+w.errors+w.unread+3*usageWidth <= width
	return w
}

func (w listColumns) heading() text.Line {
	line := text.Plain("NAME").Left(w.name).Then(text.Plain("STATE").Left(w.phase)).Then(text.Plain("PORTS").Left(w.ports)).
		Then(text.Plain("↻").Left(w.restarts)).Then(text.Space(w.errors)).Then(text.Plain("NEW").Left(w.unread))
	if w.usage {
		line = line.Then(usageCells("UP", "CPU", "MEM"))
	}
	return line
}

func usageCells(uptime, cpu, bytes string) text.Line {
	return text.Plain(uptime).Left(usageWidth).Then(text.Plain(cpu).Right(usageWidth - 1)).Then(text.Plain(bytes).Right(usageWidth + 1))
}

func (p *listPane) label(row model.Row) text.Line {
	look := p.app.look
	label := text.Plain(row.Name)
	switch row.Kind {
	case model.ActionRow:
		label = text.Plain(row.Actions[0].Name)
	case model.GroupRow, model.TagRow:
		label = text.New(look.Bold, row.Name)
	}
	switch {
	case row.Parent != "":
		return text.Space(2).Then(label)
	case row.Expandable && row.Expanded:
		return label.Add(look.Muted, " ▾")
	case row.Expandable:
		return label.Add(look.Muted, " ▸")
	}
	return label
}

func (p *listPane) cells(row model.Row, w listColumns) text.Line {
	a := p.app
	line := p.label(row).Clip(w.name - 1).Left(w.name)
	switch row.Kind {
	case model.TagRow:
		return line.Then(a.tally(row.Services, true))
	case model.GroupRow:
		line = line.Then(text.New(a.look.Muted, words.Count(len(row.Actions), "action")).Left(w.phase))
		return line.Then(text.Join(text.Space(2), p.hiddenActions(row), text.New(a.look.Muted, row.Actions[0].OwnerDescription)))
	case model.ActionRow:
		action := row.Actions[0]
		line = line.Then(a.badge(statusOf(action.State.Status)).Left(w.phase))
		note := text.New(a.look.Muted, cmp.Or(action.Description, action.Command))
		if action.State.Error != "" {
			note = text.New(a.toneOf(string(action.State.Status)), action.State.Error)
		}
		return line.Then(text.Join(text.Space(2), note, p.unreadCount(row.Name)))
	}

	s := row.Services[0]
	var restarts text.Line
	if s.State.RestartCount > 0 {
		restarts = text.New(a.look.Busy, "↻"+roughly(s.State.RestartCount))
	}
	portStyle := a.look.Muted
	if s.State.Live || s.State.Phase == record.PhaseIdle {
		portStyle = a.look.Normal
	}
	line = line.Then(a.badge(phaseOf(s)).Left(w.phase)).Then(text.New(portStyle, portList(s.Ports())).Clip(w.ports - 1).Left(w.ports)).
		Then(restarts.Left(w.restarts)).Then(text.New(a.look.Bad, errorsOf(s)).Left(w.errors))
	if summary := reason(s); summary != "" {
		return line.Then(text.Join(text.Space(2), text.New(a.troubleTone(s), summary), p.unreadCount(s.Name)))
	}
	line = line.Then(p.unreadCount(s.Name).Left(w.unread))
	var origin text.Line
	if s.Origin() != "" {
		origin = text.New(a.look.Accent, "by "+s.Origin())
	} else if s.Definition.Disabled && s.State.Phase == record.PhaseStopped {
		origin = text.New(a.look.Muted, "disabled")
	}
	// Who started a service, and until when, matters more than its usage.
	if s.State.Live && w.usage && (origin == nil || line.Width()+3*usageWidth+2+origin.Width() <= w.total) {
		var cpu, bytes string
		if m, ok := p.usage(s); ok {
			cpu, bytes = percent(m.CPUPercent), memory(m.MemoryBytes)
		}
		line = line.Then(usageCells(age(s.State.Uptime()), cpu, bytes).In(a.look.Muted)).Then(text.Space(2))
	}
	notes := text.Join(text.Space(2), origin, p.hiddenActions(row))
	// Half of a URL is of no use.
	if all := text.Join(text.Space(2), notes, text.New(a.look.Muted, s.URL)); line.Width()+all.Width() <= w.total {
		notes = all
	}
	return line.Then(notes)
}

// hiddenActions names the actions of a collapsed row that are running or have failed.
func (p *listPane) hiddenActions(row model.Row) text.Line {
	var notes []text.Line
	for _, action := range row.Actions {
		if status := action.State.Status; !row.Expanded && slices.Contains([]record.Status{record.StatusRunning, record.StatusFailed, record.StatusTimedOut}, status) {
			notes = append(notes, text.New(p.app.toneOf(string(status)), action.Name+" "+strings.ReplaceAll(string(status), "_", " ")))
		}
	}
	return text.Join(text.Plain(", "), notes...)
}

func (p *listPane) unreadCount(stream string) text.Line {
	if p.unread.Count(stream) == 0 {
		return nil
	}
	return text.New(p.app.look.Accent, "+"+roughly(p.unread.Count(stream)))
}
