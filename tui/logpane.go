package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kranz/tui/model"
	"kranz/units"
	"kranz/units/logs"
)

// logPane is a view of some output: panel 3, or the view pinned above it.
type logPane struct {
	*session
	key     model.Key
	streams []string
	// run is the one run on show, or 0 for all, and newest is the latest there is.
	run, newest int
	// tracking moves run along with newest.
	tracking bool
	search   search

	lines model.Scrollback
	// asked is the question that lines answer once loaded is set, and askedAt when it was put.
	asked   question
	askedAt time.Time
	loaded  bool
	// onLoad is a jump that waits for lines.
	onLoad func()
	// followIfNearEnd lets the view follow again if the place that it keeps is on the last screen.
	followIfNearEnd bool
	problem         string

	// asking ends with the question, and with it the feed and any read.
	asking    context.Context
	ask, feed task
	read      task
	reading   bool
	// copyWaits says that the selection is to be copied when the read under way has ended.
	copyWaits bool

	// width and rows are the size of the last frame, and column how far it is scrolled sideways.
	width, rows, column int
	// shown has the line of each row of the last frame.
	shown []int
}

// question is all that decides which lines a pane has.
type question struct {
	key              model.Key
	streams          string
	run              int
	filter, revision string
}

// point turns the pane to a row's output. Between merged logs and those of a service it keeps its place.
func (p *logPane) point(row model.Row) {
	if row.Key != p.key {
		merging := row.Kind == model.MergedRow || p.key.Kind == model.MergedRow
		if !merging || !p.lines.Held || row.Kind == model.ActionRow || p.key.Kind == model.ActionRow {
			p.lines = model.Scrollback{}
		}
		at, marked := p.lines.Place(p.view())
		p.key, p.run, p.newest, p.column, p.onLoad = row.Key, 0, 0, 0, nil
		p.streams, p.asked.run = row.Streams(), 0
		if marked {
			p.lines.Center(p.lines.Mark, at, p.view()) // labels change how lines wrap
		}
	}
	p.streams, p.newest = row.Streams(), max(p.newest, row.Run())
	if p.run != 0 && p.tracking {
		p.run = p.newest
	}
}

// single reports whether the pane is of one service or action, which has runs.
func (p *logPane) single() bool {
	return p.key.Kind == model.ServiceRow || p.key.Kind == model.ActionRow
}

func (p *logPane) query() logs.Query {
	return logs.Query{Selectors: p.streams, Run: p.run, Tail: model.Page, Grep: p.search.filter(), AsShown: true}
}

func (p *logPane) journal() journal { return journal{p.snapshot, p.query()} }

// settle loads the lines anew if the pane's question has changed. A view that is held keeps its place.
func (p *logPane) settle() {
	q := question{p.key, strings.Join(p.streams, "\x00"), p.run, fmt.Sprint(p.search.filter()), p.snapshot.LogRevision}
	if q == p.asked {
		if p.loaded && p.lines.MoreAfter {
			p.feed.stop() // what it brings would not join the lines at hand
		}
		return
	}
	keepsPlace := p.lines.Held && len(p.lines.Lines) > 0 && q.run == p.asked.run
	// A held key passes over many rows, and none of them should cost a journalctl.
	var delay time.Duration
	if time.Since(p.askedAt) < 100*time.Millisecond {
		delay = 40 * time.Millisecond
	}
	p.asking = p.ask.restart(p.ctx)
	p.asked, p.askedAt = q, time.Now()
	p.stopReading()
	p.loaded, p.problem = false, ""
	switch {
	case len(p.streams) == 0:
		p.load(model.Scrollback{})
	case keepsPlace:
		p.keepPlace()
	default:
		p.follow(delay)
	}
	p.followIfNearEnd = false
}

// reload has the lines loaded anew.
func (p *logPane) reload() { p.asked.revision = "" }

func (p *logPane) load(lines model.Scrollback) {
	jump := p.onLoad
	p.lines, p.loaded, p.onLoad = lines, true, nil
	if jump != nil {
		jump()
	}
}

func (p *logPane) follow(delay time.Duration) {
	ctx := p.feed.restart(p.asking)
	f := &feed{snapshot: p.snapshot, query: p.query(), send: relay(ctx, p.app.queue, p.take)}
	go func() {
		if !sleep(ctx, delay) {
			return
		}
		if err := f.run(ctx); err != nil {
			p.app.queue.post(ctx, func() { p.loaded, p.problem = true, units.Explain(err).Message })
		}
	}()
}

func (p *logPane) take(b batch) {
	if !p.loaded {
		p.load(model.NewScrollback(b.events))
		return
	}
	p.lines.Append(b.events, b.gap)
	p.app.queue.pace(len(b.events))
}

// keepPlace loads the lines around the one that the user is at.
func (p *logPane) keepPlace() {
	at, marked := p.lines.Place(p.view())
	j, line, mark, followIfNearEnd := p.journal(), p.lines.Lines[at], p.lines.Mark, p.followIfNearEnd
	ctx := p.asking
	fetch(ctx, p.app.queue, func() (excerpt, error) { return j.around(ctx, line) }, func(x excerpt, err error) {
		// A follower says so if the journal cannot be read.
		if err != nil || len(x.lines) == 0 || followIfNearEnd && len(x.lines)-x.at <= p.rows {
			p.follow(0)
			return
		}
		lines := model.NewExcerpt(x.lines, x.at, x.moreBefore, p.view())
		if marked && sameLine(line)(x.lines[x.at]) {
			lines.Center(mark, x.at, p.view())
		}
		p.load(lines)
	})
}

func (p *logPane) view() model.View {
	return model.View{Height: p.rows, Rows: func(e logs.Event) int { return len(p.render(e, false)) }}
}

func (p *logPane) height() int { return p.rows }

func (p *logPane) sideways(direction int) {
	if !p.app.view.wrap {
		p.column = max(0, p.column+direction*p.width/4)
	}
}

func (p *logPane) move(rows int) {
	if p.lines.Selecting() {
		p.moveMark(rows)
	} else {
		p.scroll(rows)
	}
}

func (p *logPane) scroll(rows int) {
	b := &p.lines
	switch {
	case rows == far, rows > 0 && b.AtEnd() && !b.MoreAfter && !b.Selecting():
		p.resume()
	case rows == -far && b.MoreBefore:
		b.Held = true
		p.loadEnd(-1)
	default:
		b.Scroll(rows, p.view())
		p.prefetch(rows, !b.Selecting())
	}
}

// loadEnd shows the first lines or, in direction 1, the last. The cursor of a selection goes along.
func (p *logPane) loadEnd(direction int) {
	j := p.journal()
	read(p, func(ctx context.Context) (excerpt, error) { return j.end(ctx, direction) }, func(x excerpt) {
		lines := model.NewExcerpt(x.lines, x.at, x.moreBefore, p.view())
		if p.lines.Selecting() && len(x.lines) > 0 {
			lines.Put(p.lines.Mark, x.at)
		}
		p.lines = lines
	})
}

// prefetch asks the journal for the page that the view is about to reach, unless a read is under way.
// Scrolling on past the last line follows, which going to a mark there must not.
func (p *logPane) prefetch(direction int, scrolling bool) {
	b := &p.lines
	wanted := direction < 0 && b.MoreBefore && b.NearStart() || direction > 0 && b.MoreAfter && b.NearEnd()
	if !wanted || len(b.Lines) == 0 || p.reading {
		return
	}
	j, from := p.journal(), edge(b.Lines, direction)
	read(p, func(ctx context.Context) ([]logs.Event, error) { return j.next(ctx, from, direction, model.Page) }, func(page []logs.Event) {
		switch {
		case len(b.Lines) == 0 || edge(b.Lines, direction) != from:
		case direction < 0:
			b.AddEarlier(page)
		case len(page) > 0:
			b.AddLater(page)
		case b.AtEnd() && scrolling:
			p.resume()
		}
	})
}

// read does work on the journal in place of any that is under way.
func read[T any](p *logPane, work func(context.Context) (T, error), done func(T)) {
	if !p.loaded {
		return
	}
	ctx := p.read.restart(p.asking)
	p.reading = true
	fetch(ctx, p.app.queue, func() (T, error) { return work(ctx) }, func(value T, err error) {
		copyWaits := p.copyWaits
		p.reading, p.copyWaits = false, false
		if err != nil {
			p.app.fail(err)
			return
		}
		done(value)
		if copyWaits && p.lines.Selecting() {
			p.copy()
		}
	})
}

func (p *logPane) stopReading() {
	p.read.stop()
	p.reading, p.copyWaits = false, false
}

// resume shows the newest lines again.
func (p *logPane) resume() {
	p.stopReading()
	if p.lines.MoreAfter || !p.loaded {
		p.reload()
	}
	p.lines.Release()
}

func (p *logPane) togglePause() {
	if p.lines.Held {
		p.resume()
	} else {
		p.lines.Held = true
	}
}

func (s *session) togglePin() {
	if s.pinned != nil {
		s.pinned.ask.stop()
		s.pinned = nil
	} else if from := s.logs; len(from.streams) > 0 {
		s.pinned = from.duplicate()
	}
}

// duplicate returns a pane of the same output at the same place, without the user's selection.
func (p *logPane) duplicate() *logPane {
	lines := p.lines
	lines.Lines = slices.Clone(lines.Lines)
	if lines.Selecting() {
		lines.Put(model.PlaceMark, lines.Marked())
	}
	return &logPane{
		session: p.session, key: p.key, streams: p.streams, run: p.run, newest: p.newest, search: p.search,
		lines: lines, asked: question{run: p.asked.run}, width: p.width, rows: p.rows, column: p.column,
	}
}
