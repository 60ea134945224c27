package tui

import (
	"context"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"kranz/tui/model"
	"kranz/units"
	"kranz/units/fault"
	"kranz/units/report"
)

// sampleInterval is how often the monitor measures services.
const sampleInterval = 5 * time.Second

// session is the interface's hold on one runtime.
type session struct {
	app *app
	// project drops its warnings, as suits what is fetched in the background. A call that the user asked for takes a copy.
	project *units.Project
	ctx     context.Context
	close   context.CancelFunc
	// leaving says that the user is taking the runtime down, so its end is no news.
	leaving bool

	// snapshot is nil until the first has come.
	snapshot *report.Snapshot
	roster   *model.Roster
	metrics  map[string]report.Metrics
	unread   model.Unread
	// overviewAt is the cursor's row while the logs are merged without having been asked for. Leaving it unmerges them.
	overviewAt model.Key

	keys    []binding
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
	s := &session{app: a, roster: model.NewRoster(), metrics: map[string]report.Metrics{}}
	s.ctx, s.close = context.WithCancel(a.ctx)
	s.list.session, s.details.session, s.logs = s, s, &logPane{session: s}
	s.keys = s.keyTable()
	a.session = s
	s.project = project.WithWarn(fault.Discard).WithLockWait(0, func(message string) { a.queue.post(s.ctx, func() { a.warn(message) }) })
	go s.watch()
}

func (s *session) watch() {
	defer s.project.Attach(s.ctx)()
	send := relay(s.ctx, s.app.queue, s.show)
	var latest atomic.Pointer[report.Snapshot]
	err := s.project.WithWarn(s.app.postWarning).Watch(s.ctx, func(snapshot *report.Snapshot) {
		send(func(pending **report.Snapshot) { *pending = snapshot })
		if latest.Swap(snapshot) == nil {
			go s.measure(&latest)
		}
	})
	s.app.queue.post(s.ctx, func() {
		if !s.leaving {
			s.showGone(err)
		}
	})
}

// show takes in a snapshot.
func (s *session) show(snapshot *report.Snapshot) {
	a, before := s.app, s.snapshot
	wasTroubled := model.Names(model.Down(s.roster.Services()))
	s.snapshot = snapshot
	s.roster.Update(snapshot)
	s.unread.Update(snapshot.Printed)

	if before == nil || before.Session.Generation != snapshot.Session.Generation {
		a.restyle()
		s.warnOfTheme()
	}
	if top := a.topSheet(); top != nil && top.refresh != nil {
		top.refresh()
	}

	troubled := model.Down(s.roster.Services())
	fresh := slices.IndexFunc(troubled, func(t *report.Service) bool {
		// A crash loop is news only the first time round.
		return !slices.Contains(wasTroubled, t.Name) && !t.Assessment.CrashedAgain()
	})
	switch {
	case !a.view.touched:
		s.showWhatMatters()
	case fresh >= 0 && troubled[fresh].Name != s.roster.Focused().Name:
		a.warn(headline(troubled[fresh]) + " (! goes there)")
	}
}

// showWhatMatters goes to the gravest trouble or, with none, to the output of all services.
func (s *session) showWhatMatters() {
	services := s.roster.Services()
	troubled := model.Troubled(services)
	s.app.view.merged = len(troubled) == 0 && len(services) > 1
	s.overviewAt = model.Key{}
	if len(troubled) > 0 {
		s.roster.ShowTrouble(troubled[0])
	} else if s.app.view.merged {
		s.roster.ShowFirstServer()
		s.overviewAt = s.roster.Focused().Key
	}
}

// warnOfTheme shows what loading the configuration had to say about the interface.
func (s *session) warnOfTheme() {
	for _, d := range s.snapshot.Project.Diagnostics {
		if d.Code == "unknown_theme" && s.app.personal.Theme == "" {
			s.app.warn(d.Message)
		}
	}
}

func (s *session) settle() {
	if s.snapshot == nil {
		return
	}
	if s.overviewAt.Kind != model.NoRow && (s.overviewAt != s.roster.Focused().Key || !s.app.view.merged) {
		s.overviewAt = model.Key{}
		s.app.view.merged = false
	}
	s.details.settle(s.roster.Focused())
	s.logs.point(s.logRow())
	for _, pane := range []*logPane{s.logs, s.pinned} {
		if pane == nil {
			continue
		}
		pane.settle()
		if s.app.view.logsShown && !pane.lines.Held {
			s.unread.Read(pane.streams, time.Now())
		}
	}
}

// logRow returns the row whose output panel 3 has. Actions are not merged.
func (s *session) logRow() model.Row {
	row := s.roster.Focused()
	if s.app.view.merged && len(row.Services) > 0 {
		return s.roster.Merged()
	}
	return row
}

// measure keeps the metrics fresh.
func (s *session) measure(latest *atomic.Pointer[report.Snapshot]) {
	var last []report.Metrics
	for ok := true; ok; ok = sleep(s.ctx, sampleInterval) {
		all, err := latest.Load().Metrics()
		if err != nil || reflect.DeepEqual(all, last) {
			continue
		}
		last = all
		s.app.queue.post(s.ctx, func() {
			clear(s.metrics)
			for _, m := range all {
				s.metrics[m.Service] = m
			}
		})
	}
}

// usage returns the metrics of a service's current run, if there are any.
func (s *session) usage(service *report.Service) (report.Metrics, bool) {
	m := s.metrics[service.Name]
	return m, m.Run == service.State.Run && len(m.Samples) > 0
}
