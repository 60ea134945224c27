package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units/doctor"
	"kranz/units/report"
)

func (s *session) showGraph() {
	a := s.app
	openLive(a, &sheet{title: "Dependencies, in starting order"}, s.project.Graph, func(g *report.Graph, _ int) []text.Line {
		var rows [][]text.Line
		for _, b := range model.Tree(g) {
			word, note := statusOf(b.Node.State), ""
			if service := s.roster.Service(b.Node.ID); service != nil {
				word = phaseOf(service)
			}
			if b.Edge.Condition != "" {
				note = waitsUntil(b.Edge.Condition)
			} else if b.Edge.Run != "" {
				note = "runs it first, " + b.Edge.Run
			}
			name := text.New(a.look.Muted, b.Lines).Add(a.look.Normal, b.Node.ID)
			if b.Repeat {
				name = name.Add(a.look.Muted, " ↑")
			}
			rows = append(rows, []text.Line{name, a.badge(word), text.New(a.look.Muted, note)})
		}
		return columns(rows)
	})
}

func (s *session) showProbes() {
	a, row := s.app, s.roster.Focused()
	load := func(ctx context.Context) ([]report.HealthReport, error) {
		return s.project.Health(ctx, model.Names(row.Services), true)
	}
	openLive(a, &sheet{title: "Probes of " + row.Name + ", newest first"}, load, func(reports []report.HealthReport, width int) []text.Line {
		f := &facts{muted: a.look.Muted, width: width}
		for i, r := range reports {
			if i > 0 {
				f.lines = append(f.lines, nil)
			}
			if len(reports) > 1 {
				f.add("Service", s.details.named(r.Service))
			}
			s.details.describeProbes(f, r.Health)
			if !r.Health.Readiness.Configured && !r.Health.Liveness.Configured {
				f.text("Probes", "none")
			}
			for _, attempt := range slices.Backward(r.History) {
				stamp, outcome, _ := strings.Cut(attempt, " ")
				if at, err := time.Parse(time.RFC3339, stamp); err == nil {
					stamp = clock(at)
				}
				f.lines = append(f.lines, text.Hang(text.New(a.look.Muted, stamp).Left(max(labelWidth, len(stamp)+2)), text.Plain(outcome), width)...)
			}
		}
		return f.lines
	})
}

func (a *app) showPorts() {
	load := func(ctx context.Context) ([]doctor.PortUse, error) { return doctor.InspectPorts(nil, nil) }
	openLive(a, &sheet{title: "Listening ports"}, load, func(uses []doctor.PortUse, _ int) []text.Line {
		rows := [][]text.Line{a.headings("PORT", "ADDRESS", "OWNER", "PID", "COMMAND")}
		for _, use := range uses {
			if use.Listener == nil {
				continue
			}
			l := use.Listener
			owner, pid := text.Plain(l.Process), fmt.Sprint(l.PID)
			if use.Service != "" {
				owner = text.New(a.look.Accent, use.Service+" in "+use.Runtime)
			} else if l.PID == 0 {
				owner, pid = text.New(a.look.Muted, l.Unnamed()), ""
			}
			rows = append(rows, []text.Line{
				text.New(a.look.Bold, fmt.Sprint(use.Port)), text.Plain(l.Address), owner, text.Plain(pid), text.New(a.look.Muted, l.Command).Clip(60),
			})
		}
		return columns(rows)
	})
}
