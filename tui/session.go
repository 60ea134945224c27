package tui

import (
	"context"
	"reflect"
	"slices"
	"time"

	"kranz/tui/model"
	"kranz/units"
)

// sampleInterval is how often the monitor measures services.
const sampleInterval = 5 * time.Second

// session is the interface's hold on one runtime.
type session struct {
	app     *app
	project *units.Project
	ctx     context.Context
	close   context.CancelFunc
	// leaving says that the user is taking the runtime down, so its end is no news.
	leaving bool

	// snapshot is nil until the first has come.
	snapshot *units.Snapshot
	roster   *model.Roster
	metrics  map[string]units.Metrics
	// unread counts, by stream, the lines that came while it was not on show.
	unread   map[string]int
	counting task

	list    listPane
	details detailsPane
	logs    *logPane
	pinned  *logPane
}

// attach leaves the runtime on show, if any, for a project's.
func (a *app) attach(project *units.Project) {
	if a.session != nil {
		a.session.close()
	}
	a.closeSheets()
	a.search, a.view.touched = nil, false
	s := &session{app: a, project: project, roster: model.NewRoster(), unread: map[string]int{}}
	s.ctx, s.close = context.WithCancel(a.ctx)
	s.list.session, s.details.session, s.logs = s, s, &logPane{session: s}
	a.session = s
	project.WaitForLocks(0, func(message string) { a.queue.post(s.ctx, func() { a.warn(message) }) })
	go s.watch()
	go s.measure()
}

func (s *session) watch() {
	defer s.project.Attach(s.ctx)()
	send := relay(s.ctx, s.app.queue, s.show)
	err := s.project.Watch(s.ctx, func(snapshot *units.Snapshot) {
		send(func(latest **units.Snapshot) { *latest = snapshot })
	})
	s.app.queue.post(s.ctx, func() {
		if !s.leaving {
			s.showGone(err)
		}
	})
}

// show takes in a snapshot.
func (s *session) show(snapshot *units.Snapshot) {
	a, before := s.app, s.snapshot
	wasTroubled := model.Names(model.Troubled(s.roster.Services()))
	s.snapshot = snapshot
	s.roster.Update(snapshot)

	if before == nil || before.Session.Generation != snapshot.Session.Generation {
		a.restyle()
		s.countUnread()
		s.remark()
	}
	if top := a.topSheet(); top != nil && top.refresh != nil {
		top.refresh()
	}

	troubled := model.Troubled(s.roster.Services())
	fresh := slices.IndexFunc(troubled, func(t *units.Service) bool {
		// A crash loop is news only the first time round.
		return !slices.Contains(wasTroubled, t.Name) && (t.State.Phase != units.PhaseRestarting || t.State.RestartCount == 0)
	})
	switch {
	case len(troubled) == 0:
	case !a.view.touched:
		s.roster.ShowTrouble(troubled[0])
	case fresh >= 0 && troubled[fresh].Name != s.roster.Focused().Name:
		a.warn(headline(troubled[fresh]) + " (! goes there)")
	}
}

// remark shows what loading the configuration had to say about the interface.
func (s *session) remark() {
	for _, d := range s.snapshot.Project.Diagnostics {
		if d.Code == "unknown_theme" && s.app.personal.Theme == "" {
			s.app.warn(d.Message)
		}
	}
	s.showWarnings()
}

func (s *session) showWarnings() {
	for _, warning := range s.project.Warnings() {
		s.app.warn(warning.String())
	}
}

func (s *session) settle() {
	if s.snapshot == nil {
		return
	}
	row := s.roster.Focused()
	s.details.settle(row)
	s.logs.point(row)
	for _, pane := range []*logPane{s.logs, s.pinned} {
		if pane == nil {
			continue
		}
		if pane.settle(); s.app.view.logsShown {
			for _, stream := range pane.streams {
				delete(s.unread, stream)
			}
		}
	}
}

// countUnread follows all output, only to count it.
func (s *session) countUnread() {
	ctx := s.counting.restart(s.ctx)
	send := relay(ctx, s.app.queue, func(counts map[string]int) {
		for stream, n := range counts {
			s.unread[stream] += n
		}
	})
	query := units.LogQuery{WithActions: true, All: true, Since: time.Now(), Sources: []string{"stdout", "stderr"}}
	go func() {
		// The log panel reads the same journal, and says so if it cannot.
		_ = s.project.Follow(ctx, query, nil, func(events []units.Event) error {
			send(func(counts *map[string]int) {
				if *counts == nil {
					*counts = map[string]int{}
				}
				for i := range events {
					(*counts)[events[i].Stream]++
				}
			})
			return nil
		})
	}()
}

// measure keeps the metrics fresh.
func (s *session) measure() {
	send := relay(s.ctx, s.app.queue, func(metrics map[string]units.Metrics) { s.metrics = metrics })
	var last []units.Metrics
	for ok := true; ok; ok = sleep(s.ctx, sampleInterval) {
		all, err := s.project.Metrics(s.ctx, nil, 0)
		if err != nil || reflect.DeepEqual(all, last) {
			continue
		}
		last = all
		send(func(metrics *map[string]units.Metrics) {
			*metrics = make(map[string]units.Metrics, len(all))
			for _, m := range all {
				(*metrics)[m.Service] = m
			}
		})
	}
}

// usage returns the metrics of a service's current run, if there are any.
func (s *session) usage(service *units.Service) (units.Metrics, bool) {
	m := s.metrics[service.Name]
	return m, m.Run == service.State.Run && len(m.Samples) > 0
}
