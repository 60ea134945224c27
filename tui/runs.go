package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units"
	"kranz/units/assess"
	"kranz/units/logs"
	"kranz/units/record"
	"kranz/units/words"
)

func (s *session) runsOf(ctx context.Context, target string) ([]record.Run, error) {
	reader, err := s.project.Logs(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := reader.Runs(ctx, logs.RunQuery{Targets: []string{target}})
	if err != nil {
		return nil, err
	}
	return answer.Runs, nil
}

func (p *logPane) toggleRuns() {
	if p.run != 0 {
		p.run = 0
	} else {
		p.pickRun(model.LatestRun, "run yet")
	}
}

// pickRun shows the run that a picker chooses, or says what is missing.
func (p *logPane) pickRun(pick model.RunPicker, missing string) {
	key := p.key
	perform(p.session, func(*units.Project) ([]record.Run, error) { return p.runsOf(p.ctx, key.Name) }, func(runs []record.Run) {
		switch number := pick(runs, p.run); {
		case key != p.key:
		case number == 0:
			p.app.say(key.Name + " has no " + missing + ".")
		default:
			p.showRun(number, runs)
		}
	})
}

// showRun shows one of some runs. The latest gives way to the next when that begins, unless it failed.
func (p *logPane) showRun(number int, runs []record.Run) {
	latest := runs[len(runs)-1]
	p.run, p.newest = number, max(p.newest, latest.Number)
	p.tracking = number == p.newest && !assess.RunFailed(latest)
	p.app.view.detailsInFront = false
}

func (s *session) showRuns() {
	a, key := s.app, s.logs.key
	var runs []record.Run
	list := &sheet{title: "Runs of " + key.Name, choices: func() (int, int) { return 1, len(runs) }}
	chosen := func() record.Run { return runs[len(runs)-1-list.cursor] }
	list.buttons = []binding{
		button("Enter", "show", func() {
			if list.close(); s.logs.key == key {
				s.logs.showRun(chosen().Number, runs)
			}
		}).only(func() bool { return len(runs) > 0 }),
		button("d", "delete", func() { s.deleteRun(key.Name, chosen().Number) }).only(func() bool { return len(runs) > 0 && !chosen().Live }),
	}
	load := func(ctx context.Context) ([]record.Run, error) { return s.runsOf(ctx, key.Name) }
	openLive(a, list, load, func(loaded []record.Run, width int) []text.Line {
		if len(runs) > 0 { // a new run must not slide another under the cursor
			if at := slices.IndexFunc(loaded, func(r record.Run) bool { return r.Number == chosen().Number }); at >= 0 {
				list.cursor = len(loaded) - 1 - at
			}
		}
		if runs = loaded; len(runs) == 0 {
			return a.prose(key.Name + " has not run yet.")(width)
		}
		rows := [][]text.Line{a.headings("RUN", "RESULT", "STARTED", "TOOK", "LINES", "BY", "")}
		for _, r := range slices.Backward(runs) {
			rows = append(rows, a.runCells(r))
		}
		return columns(rows)
	})
}

func (a *app) runCells(r record.Run) []text.Line {
	word, length, cause := string(r.Status), "", ""
	if r.Cause != nil {
		cause = r.Cause.Message
	}
	if r.Target.Action == nil && assess.RunFailed(r) {
		word = string(record.PhaseFailed)
	} else if r.Target.Action == nil && r.Completed {
		word = string(record.PhaseCompleted)
	}
	if !r.FinishedAt.IsZero() {
		length = words.Duration(r.FinishedAt.Sub(r.StartedAt))
	}
	by := strings.TrimSpace(fmt.Sprint(r.Surface, " ", r.ClientLabel)) + ": " + strings.ReplaceAll(string(r.StartReason), "_", " ")
	return []text.Line{
		text.Plain(fmt.Sprintf("#%d", r.Number)), a.badge(word), text.Plain(clock(r.StartedAt)), text.Plain(length),
		text.Plain(roughly(int(r.Output.CapturedLines))), text.New(a.look.Muted, by),
		text.Join(text.Space(2), text.New(a.toneOf(word), cause), text.New(a.look.Muted, r.Trigger)),
	}
}

func (s *session) deleteRun(target string, number int) {
	name := fmt.Sprintf("%s#%d", target, number)
	s.app.confirm("Delete "+name+"?", "delete", s.app.prose("Its summary and its output will no longer be shown."), func() {
		performOnLogs(s, func(reader *logs.Reader) (record.Run, error) { return reader.DeleteRun(target, number) }, func(record.Run) {
			if s.logs.key.Name == target && s.logs.run == number {
				s.logs.run = 0
			}
			s.app.say("Deleted " + name + ".")
		})
	})
}
