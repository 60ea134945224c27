package tui

import (
	"context"
	"fmt"
	"time"

	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/logs"
	"kranz/units/report"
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
	load := func(ctx context.Context) (answer, error) {
		var warnings fault.Warnings
		why, err := s.project.WithWarn(warnings.Add).Why(ctx, report.WhyQuery{Selectors: names, AtOnce: true})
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

// errorLines sums up the gravest few of the errors that stand, one line each.
func (a *app) errorLines(code assess.Judgement, width int) (lines []text.Line) {
	const most = 3
	for _, p := range code.Errors[:min(len(code.Errors), most)] {
		when := text.New(a.look.Muted, " "+clock(p.LastAt))
		if p.Count > 1 {
			when = text.New(a.look.Normal, " ×"+roughly(p.Count)).Then(when)
		}
		lines = append(lines, text.New(a.look.Bad, p.Headline()).Clip(width-when.Width()).Then(when))
	}
	if len(code.Errors) > most {
		lines = append(lines, text.New(a.look.Muted, fmt.Sprintf("and %d more; W shows all", len(code.Errors)-most)))
	}
	return lines
}
