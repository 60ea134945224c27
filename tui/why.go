package tui

import (
	"context"
	"fmt"
	"time"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units"
	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/logs"
)

// showWhy shows what `kranz why` says of the services whose logs are on show.
func (s *session) showWhy() {
	type answer struct {
		why      []assess.Explanation
		warnings []fault.Text
	}
	a, row := s.app, s.logRow()
	names := model.Names(row.Services)
	if row.Kind == model.MergedRow && len(names) == len(s.roster.Services()) {
		names = nil // then one that is merely stopped needs no explanation
	}
	// The list counts the errors of the whole run, so all of them are explained.
	since := s.snapshot.Session.StartedAt
	load := func(ctx context.Context) (answer, error) {
		var warnings fault.Warnings
		why, err := s.project.WithWarn(warnings.Add).Why(ctx, names, since)
		return answer{why, warnings.Take()}, err
	}
	openLive(a, &sheet{title: "Why: " + row.Name}, load, func(got answer, width int) []text.Line {
		var lines []text.Line
		for _, line := range assess.Text(got.why, "", time.Now()) {
			body := a.phrases(line.Phrases...)
			if line.Quoted {
				body = text.Output(logs.Event{Raw: line.Phrases[0].Text}, a.look.Normal)
			}
			lines = append(lines, text.Hang(a.phrases(line.Lead), body, width)...)
		}
		if len(lines) == 0 {
			lines = a.prose("Nothing is wrong with " + row.Name + ".")(width)
		}
		for _, warning := range got.warnings {
			lines = append(lines, text.Hang(text.New(a.look.Busy.Bold(true), "! "), text.Plain(warning.String()), width)...)
		}
		return lines
	})
}

func (a *app) phrases(phrases ...assess.Phrase) (line text.Line) {
	for _, phrase := range phrases {
		style := a.look.Normal
		if phrase.Muted {
			style = a.look.Muted
		} else if phrase.Tone != "" {
			style = a.toneOf(string(phrase.Tone))
		}
		line = line.Add(style, phrase.Text)
	}
	return line
}

// errorDigest is the errors of the focused service's live run, folded.
type errorDigest struct {
	problems []units.Problem
	// subject names the run, and counted is how many errors it had when it was last asked.
	subject string
	counted int
	busy    bool
	asking  task
}

// settle asks again when more errors have come, but never spends much of the time on that.
func (d *errorDigest) settle(s *session, row model.Row) {
	subject, count := "", 0
	if row.Kind == model.ServiceRow && row.Services[0].State.ErrorCount > 0 {
		subject, count = fmt.Sprintf("%s#%d %s", row.Name, row.Run(), s.snapshot.LogRevision), row.Services[0].State.ErrorCount
	}
	if subject != d.subject {
		d.asking.stop()
		*d = errorDigest{subject: subject}
	}
	if d.busy || count == d.counted {
		return
	}
	d.busy, d.counted = true, count
	ctx, snapshot, q := d.asking.restart(s.ctx), s.snapshot, s.app.queue
	go func() {
		began := time.Now()
		reader := snapshot.Logs()
		problems := reader.Errors(ctx, reader.Service(row.Name), time.Time{}).Problems
		q.post(ctx, func() { d.problems = problems })
		sleep(ctx, max(time.Second, 30*time.Since(began)))
		q.post(ctx, func() { d.busy = false })
	}()
}

// lines sums up the latest few, one line each.
func (d *errorDigest) lines(a *app, width int) (lines []text.Line) {
	const most = 3
	for _, p := range d.problems[:min(len(d.problems), most)] {
		when := text.New(a.look.Muted, " "+clock(p.LastAt))
		if p.Count > 1 {
			when = text.New(a.look.Normal, " ×"+roughly(p.Count)).Then(when)
		}
		lines = append(lines, text.New(a.look.Bad, p.Summary).Clip(width-when.Width()).Then(when))
	}
	if len(d.problems) > most {
		lines = append(lines, text.New(a.look.Muted, fmt.Sprintf("and %d more; W shows all", len(d.problems)-most)))
	}
	return lines
}
