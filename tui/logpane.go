package tui

import (
	"context"
	"fmt"
	"slices"
	"time"

	"kranz/tui/model"
	"kranz/units"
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
	// loaded says that lines are the answer to following, the query being followed.
	loaded    bool
	following string
	feed      task
	// feeding ends with the query, and with it whatever page is on its way.
	feeding context.Context
	paging  bool
	problem string
	// seeking says that a step to the newest match waits for lines.
	seeking bool

	// width and rows are the size of the last frame, and column how far it is scrolled sideways.
	width, rows, column int
}

// batch is the output that came between two frames.
type batch struct {
	events []units.Event
	// skipped counts the lines before events that there was no room for.
	skipped int
}

func (b *batch) add(events []units.Event) {
	b.events = append(b.events, events...)
	if over := len(b.events) - model.MaxLines; over > 0 {
		b.events, b.skipped = slices.Delete(b.events, 0, over), b.skipped+over
	}
}

// point turns the pane to a row's output.
func (p *logPane) point(row model.Row) {
	if row.Key != p.key {
		p.key, p.run, p.newest, p.column, p.lines = row.Key, 0, 0, 0, model.Scrollback{}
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

func (p *logPane) query() units.LogQuery {
	q := units.LogQuery{Selectors: p.streams, Run: p.run, Tail: model.Page}
	if !p.search.highlight {
		q.Grep = p.search.pattern
	}
	return q
}

// settle follows the pane's query, unless it does already.
func (p *logPane) settle() {
	q := p.query()
	wanted := fmt.Sprintf("%v %q %d %v %s", p.key, q.Selectors, q.Run, q.Grep, p.snapshot.LogRevision)
	if wanted == p.following {
		return
	}
	ctx := p.feed.restart(p.ctx)
	p.following, p.feeding, p.loaded, p.paging, p.problem = wanted, ctx, len(q.Selectors) == 0, false, ""
	if p.loaded {
		return
	}
	send := relay(ctx, p.app.queue, p.take)
	go func() {
		// A held key passes over many rows, and none of them should cost a journalctl.
		if !sleep(ctx, 35*time.Millisecond) {
			return
		}
		err := p.project.Follow(ctx, q, nil, func(events []units.Event) error {
			send(func(b *batch) { b.add(events) })
			return nil
		})
		if err != nil {
			p.app.queue.post(ctx, func() { p.loaded, p.problem = true, units.Explain(err).Message })
		}
	}()
}

func (p *logPane) take(b batch) {
	if p.loaded {
		p.lines.Append(b.events, b.skipped)
		return
	}
	p.lines, p.loaded = model.NewScrollback(b.events), true
	if p.seeking && p.search.pattern != nil {
		p.step(-1)
	}
}

func (p *logPane) view() model.View {
	return model.View{Height: p.rows, Rows: func(e units.Event) int { return len(p.render(e, false)) }}
}

func (p *logPane) height() int { return p.rows }

func (p *logPane) sideways(direction int) {
	if !p.app.view.wrap {
		p.column = max(0, p.column+direction*p.width/4)
	}
}

func (p *logPane) move(rows int) {
	switch {
	case rows == far, rows > 0 && p.lines.AtEnd() && !p.lines.MoreAfter:
		p.resume()
	case rows == -far && p.lines.MoreBefore:
		q := p.query()
		p.lines.Held, p.paging = true, false
		p.page(func(ctx context.Context) ([]units.Event, error) {
			return p.project.LogsAfter(ctx, q, units.Event{}, model.Page)
		}, func(page []units.Event) { p.lines = model.NewExcerpt(page, 0, false, p.view()) })
	default:
		p.lines.Scroll(rows, p.view())
		p.prefetch(rows)
	}
}

// prefetch asks the journal for the page that scrolling is about to reach.
func (p *logPane) prefetch(direction int) {
	b, q := &p.lines, p.query()
	if len(b.Lines) == 0 {
		return
	}
	switch first, last := b.Lines[0], b.Lines[len(b.Lines)-1]; {
	case direction < 0 && b.MoreBefore && b.NearStart():
		p.page(func(ctx context.Context) ([]units.Event, error) {
			return p.project.LogsBefore(ctx, q, first, model.Page)
		},
			func(page []units.Event) {
				if len(b.Lines) > 0 && b.Lines[0] == first {
					b.AddEarlier(page)
				}
			})
	case direction > 0 && b.MoreAfter && b.NearEnd():
		p.page(func(ctx context.Context) ([]units.Event, error) { return p.project.LogsAfter(ctx, q, last, model.Page) },
			func(page []units.Event) {
				if len(page) == 0 && b.AtEnd() {
					p.resume()
				} else if len(b.Lines) > 0 && b.Lines[len(b.Lines)-1] == last {
					b.AddLater(page)
				}
			})
	}
}

// page reads from the journal, unless a read is under way.
func (p *logPane) page(read func(context.Context) ([]units.Event, error), done func([]units.Event)) {
	if p.paging || !p.loaded {
		return
	}
	p.paging = true
	ctx := p.feeding
	fetch(ctx, p.app.queue, func() ([]units.Event, error) { return read(ctx) }, func(page []units.Event, err error) {
		if p.paging = false; err != nil {
			p.app.fail(err)
		} else {
			done(page)
		}
	})
}

// resume shows the newest lines again.
func (p *logPane) resume() {
	if p.lines.MoreAfter {
		p.following = ""
	} else {
		p.lines.Release()
	}
}

func (p *logPane) togglePause() {
	if p.lines.Held {
		p.resume()
	} else {
		p.lines.Held = true
	}
}

// step shows the next match, looking in the journal once the lines at hand have none.
func (p *logPane) step(direction int) {
	b, pattern, q := &p.lines, p.search.pattern, p.query()
	if p.seeking = !p.loaded; p.seeking || b.Step(pattern, direction, p.view()) || len(b.Lines) == 0 {
		return
	}
	read, edge, more, none := p.project.LogsBefore, b.Lines[0], b.MoreBefore, "No older match."
	if direction > 0 {
		read, edge, more, none = p.project.LogsAfter, b.Lines[len(b.Lines)-1], b.MoreAfter, "No newer match."
	}
	if !more {
		p.app.say(none)
		return
	}
	var before []units.Event
	p.page(func(ctx context.Context) ([]units.Event, error) {
		matching := q
		matching.Grep = pattern
		found, err := read(ctx, matching, edge, 1)
		// Notices of missing output pass every filter.
		if found = slices.DeleteFunc(found, func(e units.Event) bool { return !pattern.MatchString(e.Text) }); len(found) == 0 {
			return nil, err
		}
		if before, err = p.project.LogsBefore(ctx, q, found[0], model.Page); err != nil {
			return nil, err
		}
		after, err := p.project.LogsAfter(ctx, q, found[0], model.Page)
		return slices.Concat(before, found[:1], after), err
	}, func(lines []units.Event) {
		if len(lines) == 0 {
			p.app.say(none)
			return
		}
		*b = model.NewExcerpt(lines, len(before), len(before) >= model.Page, p.view())
		b.Center(len(before), p.view())
	})
}

func (s *session) togglePin() {
	if s.pinned != nil {
		s.pinned.feed.stop()
		s.pinned = nil
	} else if from := s.logs; len(from.streams) > 0 {
		s.pinned = &logPane{session: s, key: from.key, streams: from.streams, run: from.run, newest: from.newest, search: from.search}
	}
}
