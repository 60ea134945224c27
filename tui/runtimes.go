package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kranz/translate/config"
	"kranz/tui/text"
	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/report"
	"kranz/units/words"
)

// showRuntimes lists the live runtimes. With none on show, closing it quits.
func (a *app) showRuntimes() {
	var listed []report.RuntimeSummary
	s := &sheet{title: "Runtimes", choices: func() (int, int) { return 1, len(listed) }}
	s.buttons = []binding{button("Enter", "open", func() {
		address := checkout.Address{Runtime: listed[s.cursor].ID}
		fetch(s.ctx, a.queue, func() (*units.Project, error) {
			project, err := a.client.Open(s.ctx, address, a.postWarning)
			if err == nil {
				err = project.CheckBuild(s.ctx)
			}
			return project, err
		}, func(project *units.Project, err error) { a.join(project, err) })
	}).only(func() bool { return len(listed) > 0 })}
	if s.modal = a.session == nil && a.topSheet() == nil; s.modal {
		s.buttons = append(s.buttons, button("q Esc", "quit", a.quit))
	}
	load := func(ctx context.Context) ([]report.RuntimeSummary, error) { return a.client.Runtimes(ctx, false) }
	openLive(a, s, load, func(runtimes []report.RuntimeSummary, width int) []text.Line {
		// The cursor stays on its runtime as others come and go, and starts on the one on show.
		var id string
		if len(listed) > 0 {
			id = listed[s.cursor].ID
		} else if a.session != nil && a.session.snapshot != nil {
			id = a.session.snapshot.Session.ID
		}
		listed = runtimes
		s.cursor = max(0, slices.IndexFunc(listed, func(r report.RuntimeSummary) bool { return r.ID == id }))
		if len(listed) == 0 {
			return a.prose("No runtime is live. Run kranz in a project's directory, or `kranz init` to make this one a project.")(width)
		}
		rows := [][]text.Line{a.headings("NAME", "RUNNING", "UP", "DIRECTORY")}
		for _, r := range listed {
			rows = append(rows, []text.Line{
				text.New(a.look.Bold, r.Name), text.Plain(fmt.Sprintf("%d/%d", r.Running, r.Services)),
				text.Plain(age(time.Since(r.StartedAt))), text.Plain(words.Tilde(r.Directory)),
			})
		}
		return columns(rows)
	})
}

// join shows a runtime, or why it cannot be opened. One of another build is shown in that
// build's interface until the user quits it, and join reports whether that has happened.
func (a *app) join(project *units.Project, err error) (handedOver bool) {
	switch other, otherBuild := errors.AsType[*checkout.OtherBuild](err); {
	case otherBuild:
		defer a.warn(other.Notice())
		return a.lend(other.Notice()+".", func(t units.Terminal) error {
			return runOn(t, other.Command(context.WithoutCancel(a.ctx), "attach"))
		})
	case err != nil:
		a.fail(err)
	default:
		a.attach(project)
	}
	return false
}

// rejoin shows a runtime that is back. If it is another build's now, that build's interface takes the place of this one.
func (a *app) rejoin(project *units.Project, err error) {
	if a.join(project, err) {
		a.quit()
	}
}

// showGone says that the runtime has ended or cannot be watched. If someone
// else brings it back, the interface follows, also to another build.
func (s *session) showGone(reason error) {
	a, project := s.app, s.project
	message := "The runtime has ended."
	if !units.HasCode(reason, fault.RuntimeNotFound) {
		message = "The runtime cannot be shown: " + units.Explain(reason).Message + "."
	}
	var former string
	// With no configuration there is nothing to recreate it from.
	configured := true
	if s.snapshot != nil {
		former = s.snapshot.Session.ID
		configured = s.snapshot.Project.Format != config.NoFile
		if exit := project.Exit(former); exit != nil {
			message = fmt.Sprintf("The runtime has ended, because %s did.", exit.Service)
		}
	}
	if !configured {
		message += "\n\nThis directory has no configuration. If `kranz run` starts another service here, it will show."
	}
	s.close()
	a.closeSheets()
	a.session, a.search, a.view.zoom = nil, nil, false
	a.captureMouse()
	a.notice.clear()

	gone := &sheet{title: words.Tilde(project.Directory), alarm: true, modal: true, body: a.prose(message)}
	gone.buttons = []binding{
		button("r", "recreate", func() {
			fetch(gone.ctx, a.queue, func() (*units.Project, error) {
				_, _, err := project.WithWarn(a.postWarning).Create(a.ctx)
				return project, err
			}, a.rejoin)
		}).only(func() bool { return configured }),
		button("c p", "choose another", a.showRuntimes),
		button("q", "quit", a.quit),
	}
	a.open(gone)
	go func() {
		for sleep(gone.ctx, 500*time.Millisecond) {
			live, err := project.Session(gone.ctx)
			_, otherBuild := errors.AsType[*checkout.OtherBuild](err) // on any other error, look again
			if otherBuild || live != nil && live.ID != former {
				a.queue.post(gone.ctx, func() { a.rejoin(project, err) })
				return
			}
		}
	}()
}
