package tui

import (
	"context"
	"slices"

	"kranz/tui/model"
	"kranz/units/logs"
	"kranz/units/output/diagnose"
	"kranz/units/report"
)

// goal is a kind of line that the keys jump between.
type goal struct {
	name   string
	mark   model.Mark
	wanted func(logs.Event) bool
	// query picks at least the wanted lines.
	query logs.Query
}

func (p *logPane) stepToMatch(direction int) {
	pattern, q := p.search.pattern, p.query()
	q.Grep = pattern
	wanted := func(e logs.Event) bool { return e.Matches(pattern) }
	p.jump(goal{name: "match", mark: model.PlaceMark, wanted: wanted, query: q}, direction)
}

func (p *logPane) stepToError(direction int) {
	q := p.query()
	q.Level = diagnose.Error
	// A filter may leave out the line that an error begins with.
	wanted := func(e logs.Event) bool { return e.Begins || q.Grep != nil && e.Level == q.Level.String() }
	p.app.view.detailsInFront = false
	p.jump(goal{name: "error", mark: model.ErrorMark, wanted: wanted, query: q}, direction)
}

// jump marks the next line of a goal in direction -1 or 1, looking in the journal once the lines at hand have none.
func (p *logPane) jump(g goal, direction int) {
	if !p.loaded {
		p.onLoad = func() { p.jump(g, direction) }
		return
	}
	b := &p.lines
	if at := model.Find(b.Lines, b.Origin(direction, p.view()), direction, g.wanted); at >= 0 {
		b.Center(g.mark, at, p.view())
		p.prefetch(1, false) // an error may go on in the next page
		return
	}
	none := "No older " + g.name + "."
	if direction > 0 {
		none = "No newer " + g.name + "."
	}
	if !b.More(direction) || len(b.Lines) == 0 {
		p.app.say(none)
		return
	}
	j, from := p.journal(), edge(b.Lines, direction)
	read(p, func(ctx context.Context) (excerpt, error) { return j.find(ctx, g, from, direction) }, func(x excerpt) {
		if len(x.lines) == 0 {
			p.app.say(none)
			return
		}
		*b = model.NewExcerpt(x.lines, x.at, x.moreBefore, p.view())
		b.Center(g.mark, x.at, p.view())
	})
}

func edge(lines []logs.Event, direction int) logs.Event {
	if direction < 0 {
		return lines[0]
	}
	return lines[len(lines)-1]
}

// journal reads the lines of one query. It may be used in the background.
type journal struct {
	snapshot *report.Snapshot
	query    logs.Query
}

// excerpt is the lines around the one at an index.
type excerpt struct {
	lines      []logs.Event
	at         int
	moreBefore bool
}

// next returns up to count lines that go on from one in direction -1 or 1, oldest first.
func (j journal) next(ctx context.Context, from logs.Event, direction, count int) ([]logs.Event, error) {
	if direction < 0 {
		return j.snapshot.Logs().Before(ctx, j.query, from, count)
	}
	return j.snapshot.Logs().After(ctx, j.query, from, count)
}

// end returns the excerpt at the first line or, in direction 1, at the last.
func (j journal) end(ctx context.Context, direction int) (excerpt, error) {
	if direction < 0 {
		page, err := j.next(ctx, logs.Event{}, 1, model.Page)
		return excerpt{lines: page}, err
	}
	page, err := j.next(ctx, logs.Event{}, -1, model.Page)
	return excerpt{lines: page, at: len(page) - 1, moreBefore: len(page) >= model.Page}, err
}

// around returns the excerpt at a line or, if the query leaves that out, at the last one before it.
func (j journal) around(ctx context.Context, line logs.Event) (excerpt, error) {
	following := line
	following.Sequence++
	before, err := j.next(ctx, following, -1, model.Page)
	if err != nil {
		return excerpt{}, err
	}
	after, err := j.next(ctx, line, 1, model.Page)
	return excerpt{lines: slices.Concat(before, after), at: max(len(before)-1, 0), moreBefore: len(before) >= model.Page}, err
}

// original returns a line with the time that it has among its neighbours. A search
// for errors may have read it from a copy, which is stored just before them.
func (j journal) original(ctx context.Context, line logs.Event) (logs.Event, error) {
	preceding := line
	preceding.Sequence--
	same, err := j.snapshot.Logs().After(ctx, logs.Query{Selectors: []string{line.Stream}}, preceding, 1)
	if slices.ContainsFunc(same, sameLine(line)) {
		return same[0], nil
	}
	return line, err
}

// find returns the excerpt at the next line of a goal, or an empty one.
func (j journal) find(ctx context.Context, g goal, from logs.Event, direction int) (excerpt, error) {
	for {
		near, err := journal{j.snapshot, g.query}.next(ctx, from, direction, 1)
		if err != nil || len(near) == 0 {
			return excerpt{}, err
		}
		// That may be the middle of an error, or a notice of missing output, which passes every filter.
		line, err := j.original(ctx, edge(near, -direction))
		if err != nil {
			return excerpt{}, err
		}
		x, err := j.around(ctx, line)
		if err != nil || len(x.lines) == 0 {
			return excerpt{}, err
		}
		x.at = model.Find(x.lines, x.at, direction, g.wanted)
		if x.at >= 0 {
			return x, nil
		}
		if sameLine(from)(edge(x.lines, direction)) {
			return excerpt{}, nil
		}
		from = edge(x.lines, direction)
	}
}
