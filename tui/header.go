package tui

import (
	"fmt"
	"slices"
	"strings"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units/record"
	"kranz/units/report"
	"kranz/units/words"
)

// drawHeader sums up the runtime. What is wrong comes first, so it is the last to be cut off.
func (a *app) drawHeader(c text.Canvas) {
	c = c.Columns(1, c.Dx()-2)
	s := a.session
	if s == nil || s.snapshot == nil {
		c.Print(0, 0, text.New(a.look.Accent.Bold(true), "kranz"))
		return
	}
	gap := text.Space(2)
	flags := text.Join(gap, s.agents().Clip(c.Dx()/4), s.troubleFlag())
	c.Print(c.Dx()-flags.Width(), 0, flags)
	room := c.Dx() - flags.Width() - 2

	name := text.New(a.look.Accent.Bold(true), s.snapshot.Session.Name).Clip(c.Dx() / 4)
	summary := text.Join(gap, name, a.tally(s.roster.Services(), true))
	if summary.Width() > room {
		summary = text.Join(gap, name, a.tally(s.roster.Services(), false))
	}
	if full := text.Join(gap, summary, text.New(a.look.Muted, words.Tilde(s.snapshot.Session.Directory))); full.Width() <= room {
		summary = full
	}
	c.Print(0, 0, summary.Clip(room))
}

// tally counts services by phase. With names, it names the few that have failed.
func (a *app) tally(services []*report.Service, names bool) text.Line {
	byPhase := map[record.Phase][]*report.Service{}
	errors := 0
	for _, s := range services {
		errors += s.State.ErrorCount
		byPhase[s.State.Phase] = append(byPhase[s.State.Phase], s)
	}
	var parts []text.Line
	for _, phase := range []record.Phase{
		record.PhaseFailed, record.PhaseUnhealthy, record.PhaseRestarting, record.PhaseBlocked, record.PhaseUnknown, record.PhaseStarting,
		record.PhaseWaiting, record.PhaseStopping, record.PhaseReady, record.PhaseIdle, record.PhaseCompleted, record.PhaseStopped,
	} {
		who := fmt.Sprint(len(byPhase[phase]))
		if len(byPhase[phase]) == 0 {
			continue
		} else if names && phase == record.PhaseFailed && len(byPhase[phase]) <= 3 {
			who = model.Naming(model.Names(byPhase[phase]))
		}
		symbol, style := a.symbolOf(string(phase))
		parts = append(parts, text.New(style, fmt.Sprintf("%s %s %s", symbol, who, phase)))
	}
	return text.Join(text.Space(2), append(parts, text.New(a.look.Bad, errorCount(errors)))...)
}

func (s *session) agents() text.Line {
	var names []string
	for _, client := range s.snapshot.Clients {
		if client.Surface == record.MCP && !slices.Contains(names, client.Title()) {
			names = append(names, client.Title())
		}
	}
	return text.New(s.app.look.Accent, strings.Join(names, ", "))
}

func (s *session) troubleFlag() text.Line {
	switch look := s.app.look; {
	case len(s.snapshot.Findings) > 0:
		return text.New(look.Bad, "trouble with "+s.snapshot.Findings[0].Subject+": W")
	case s.snapshot.ConfigError != "":
		return text.New(look.Bad, "config invalid: Ctrl+L")
	case s.snapshot.ConfigChanged:
		return text.New(look.Busy, "config changed: U applies it")
	}
	return nil
}
