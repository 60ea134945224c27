package tui

import (
	"context"
	"fmt"
	"strings"
	"time"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/install"
	"kranz/units/lists"
	"kranz/units/logs"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

// toggle starts or stops the targets, or runs or cancels the focused action.
func (s *session) toggle(noDeps bool) {
	switch row, targets := s.roster.Focused(), s.roster.Targets(); {
	case row.Kind == model.ActionRow:
		s.toggleAction(row.Actions[0])
	case len(targets) > 0:
		op, services := model.Toggle(targets)
		s.operate(op, services, noDeps)
	default:
		s.roster.Expand(true)
	}
}

// toggleWord says what toggle would do.
func (s *session) toggleWord() string {
	switch row, targets := s.roster.Focused(), s.roster.Targets(); {
	case row.Kind == model.ActionRow && row.Actions[0].State.Status == record.StatusRunning:
		return "cancel"
	case row.Kind == model.ActionRow:
		return "run"
	case len(targets) > 0:
		op, _ := model.Toggle(targets)
		return string(op)
	}
	return ""
}

func (s *session) operate(op plan.Verb, services []*report.Service, noDeps bool) {
	if len(services) == 0 {
		s.app.say("Nothing is running.")
		return
	}
	s.request(plan.Request{Verb: op, Selectors: model.Names(services), NoDeps: noDeps}, s.apply)
}

// request plans, asks if the plan needs that, and passes on the request with the approval of exactly that plan.
func (s *session) request(r plan.Request, carryOut func(plan.Request)) {
	perform(s, func(p *units.Project) (*plan.Plan, error) { return p.Plan(s.ctx, r) }, func(planned *plan.Plan) {
		if r.Token = planned.ConfirmationToken; !planned.RequiresConfirmation {
			carryOut(r)
			return
		}
		verb, subject := string(r.Verb), model.Naming(r.Selectors)
		switch r.Verb {
		case plan.RunAction:
			verb, subject = "run", r.Action
		case plan.Up:
			verb, subject = "apply", "the configuration"
		}
		s.app.confirm(strings.ToUpper(verb[:1])+verb[1:]+" "+subject+"?", verb, s.describePlan(planned), func() { carryOut(r) })
	})
}

// describePlan names all that a plan affects.
func (s *session) describePlan(planned *plan.Plan) func(int) []text.Line {
	others := lists.Without(planned.Targets, planned.Selectors)
	asked := lists.Without(planned.Targets, others)
	return func(width int) []text.Line {
		f := &facts{muted: s.app.look.Muted, width: width}
		switch planned.Verb {
		case plan.RunAction:
			f.text("Command", planned.CommandPreview)
		case plan.Up:
			f.text("Restarts", strings.Join(plan.Names(plan.Filter(planned.Stop, (*plan.Service).Active)), ", "))
		default:
			f.text("Services", strings.Join(asked, ", "))
			f.add("And also", text.New(s.app.look.Bold, strings.Join(others, ", ")))
		}
		for _, reason := range planned.Reasons {
			f.add("Careful", text.New(s.app.look.Busy, reason))
		}
		return f.lines
	}
}

// apply carries out a request. Leaving the interface does not cut it short.
func (s *session) apply(r plan.Request) {
	var linger install.Linger
	s.app.applying.Add(1)
	perform(s, func(p *units.Project) (stale bool, err error) {
		defer s.app.applying.Done()
		outcome, err := p.Apply(context.WithoutCancel(s.ctx), r, units.Controls{})
		if units.HasCode(err, fault.ConfirmationPlanChanged) || units.HasCode(err, fault.ConfirmationExpired) {
			return true, nil
		} else if err == nil && len(outcome.Started) > 0 {
			linger = install.LingerOf(p.Checkout)
		}
		return false, err
	}, func(stale bool) {
		if stale {
			s.app.warn("What this affects has changed since you were asked, so nothing was done.")
			s.request(r, s.apply)
		}
		s.offerLinger(linger)
	})
}

// offerLinger asks, once ever, whether services should outlast the login.
func (s *session) offerLinger(linger install.Linger) {
	if !linger.Needed || linger.Asked {
		return
	}
	question := &sheet{title: "Keep services running after you log out?", modal: true, body: s.app.prose("Now " + install.LingerWarning + ".")}
	answer := func(enable bool) func() {
		return func() {
			question.close()
			perform(s, func(p *units.Project) (bool, error) { return enable, install.AnswerLinger(s.ctx, p.Checkout, enable) }, func(bool) {})
		}
	}
	// Not y: this comes up unasked, perhaps just as a confirmation is being answered.
	question.buttons = []binding{button("L", "turn lingering on", answer(true)), button("n Esc", "leave it", answer(false))}
	s.app.open(question)
}

func (s *session) down() {
	a, name := s.app, s.snapshot.Session.Name
	affected := model.Names(model.Active(s.roster.Services()))
	for _, action := range s.snapshot.Actions {
		if action.State.Status == record.StatusRunning {
			affected = append(affected, action.ID)
		}
	}
	body := "Nothing is running. This ends the runtime and quits."
	if len(affected) > 0 {
		body = "This stops " + strings.Join(affected, ", ") + ", ends the runtime and quits."
	}
	a.confirm("Take "+name+" down?", "down", a.prose(body), func() {
		s.leaving = true
		a.say("Taking " + name + " down…")
		project := s.project.WithWarn(a.exitWarnings.Add)
		fetch(a.ctx, a.queue, func() (struct{}, error) { return struct{}{}, project.Down(a.ctx, units.DownOptions{}) }, func(_ struct{}, err error) {
			if s.leaving = false; err != nil {
				a.fail(err)
			} else {
				a.quit()
			}
		})
	})
}

func (s *session) reload() {
	s.app.screen.Sync() // the key means "repaint" everywhere else
	perform(s, func(p *units.Project) (*checkout.Reloaded, error) { return p.Reload(s.ctx, checkout.ReloadOptions{}) }, func(r *checkout.Reloaded) {
		var parts []string
		add := func(format string, names []string) {
			if len(names) > 0 {
				parts = append(parts, fmt.Sprintf(format, model.Naming(names)))
			}
		}
		add("added %s", r.Added)
		add("removed %s", r.Removed)
		add("updated %s", r.Updated)
		add("U restarts %s", lists.Map(r.Pending, func(p plan.Outdated) string { return p.Name }))
		if len(parts) == 0 {
			parts = []string{"no service changed"}
		}
		s.app.say("Reloaded: " + strings.Join(parts, "; ") + ".")
	})
}

func (s *session) clearLogs() {
	streams := s.logs.streams
	if len(s.roster.Checked(s.roster.Services())) > 0 {
		streams = model.Names(s.roster.Targets())
	}
	if len(streams) == 0 {
		return
	}
	s.app.confirm("Clear logs?", "clear", s.app.prose("This hides all output so far of "+strings.Join(streams, ", ")+"."), func() {
		performOnLogs(s, func(reader *logs.Reader) ([]string, error) { return reader.Clear(s.ctx, streams, false) }, func(cleared []string) {
			s.unread.Read(cleared, time.Now())
		})
	})
}

// browse opens the focused service as `kranz open` does.
func (s *session) browse() {
	service := s.roster.Focused().Services[0]
	perform(s, func(p *units.Project) (report.Page, error) {
		page, err := p.FindPage(s.ctx, service.Name)
		if err != nil {
			return page, err
		}
		return page, page.Open()
	}, func(page report.Page) { s.app.say("Opened " + service.Definition.Mask(page.URL)) })
}
