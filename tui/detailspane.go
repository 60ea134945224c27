package tui

import (
	"cmp"
	"fmt"
	"strings"

	"kranz/units/linux/usage"
	"kranz/units/lists"
	"kranz/units/report"

	"github.com/gdamore/tcell/v2"

	"kranz/translate/config"
	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units/assess"
	"kranz/units/record"
	"kranz/units/words"
)

// detailsPane is panel 2.
type detailsPane struct {
	*session
	key       model.Key
	top, rows int

	// why leads from the focused service to the root of the trouble that asked names.
	why    []assess.Link
	asked  string
	asking task
}

// facts is labelled values, wrapped to a width.
type facts struct {
	muted tcell.Style
	width int
	lines []text.Line
}

const labelWidth = 11

// add lists the values that are not empty under one label.
func (f *facts) add(label string, values ...text.Line) {
	for _, value := range values {
		if value.Width() > 0 {
			f.lines = append(f.lines, text.Hang(text.New(f.muted, label).Left(labelWidth), value, f.width)...)
			label = ""
		}
	}
}

func (f *facts) text(label, value string) {
	f.add(label, lists.Map(strings.Split(value, "\n"), text.Plain)...)
}

func (p *detailsPane) move(rows int) { p.top = max(p.top+rows, 0) }

func (p *detailsPane) sideways(int) {}

func (p *detailsPane) height() int { return p.rows }

func (p *detailsPane) settle(row model.Row) {
	if row.Key != p.key {
		p.key, p.top = row.Key, 0
	}
	question := ""
	if row.Kind == model.ServiceRow && row.Services[0].State.Cause != nil && row.Services[0].State.Cause.Dependency != "" {
		question = headline(row.Services[0])
	}
	if question == p.asked {
		return
	}
	ctx := p.asking.restart(p.ctx)
	if p.asked, p.why = question, nil; question != "" {
		fetch(ctx, p.app.queue, func() ([]assess.Explanation, error) {
			return p.project.Why(ctx, report.WhyQuery{Selectors: []string{row.Name}, AtOnce: true})
		},
			func(why []assess.Explanation, _ error) { // the service's own cause is shown anyway
				if len(why) > 0 {
					p.why = why[0].Chain[1:]
				}
			})
	}
}

// causes returns the lines that lead from the focused service's cause to its root.
func (p *detailsPane) causes() []text.Line {
	return lists.Map(p.why, func(link assess.Link) text.Line {
		return text.New(p.app.toneOf(string(link.Phase)), "← "+link.Service+" "+link.Summary)
	})
}

func (p *detailsPane) draw(outer text.Canvas, shared bool) {
	a, row := p.app, p.roster.Focused()
	f := &facts{muted: a.look.Muted, width: outer.Dx() - 4}
	switch row.Kind {
	case model.ServiceRow:
		p.describeService(f, row.Services[0])
	case model.ActionRow:
		p.describeAction(f, row.Actions[0])
	case model.GroupRow:
		f.text("About", row.Actions[0].OwnerDescription)
		for _, action := range row.Actions {
			f.add("Action", text.Plain(action.Name+"  ").Then(a.badge(statusOf(action.State.Status))))
		}
	case model.TagRow:
		for _, s := range row.Services {
			f.add("Service", p.named(s.Name))
		}
	}
	tabs := []tab{{detailsPanel, "Details"}}
	if shared {
		tabs = append(tabs, tab{logsPanel, "Logs"})
	}
	p.rows = max(outer.Dy()-2, 0)
	p.top = max(0, min(p.top, len(f.lines)-p.rows))
	a.drawPanel(outer, detailsPanel, tabs, text.New(a.look.Bold, row.Name), a.more(len(f.lines)-p.top-p.rows)).Lines(f.lines[p.top:])
	a.onWheel(outer, p.move)
}

// more says how many lines are below the view.
func (a *app) more(lines int) text.Line {
	if lines <= 0 {
		return nil
	}
	return text.New(a.look.Muted, fmt.Sprintf("↓ %d more", lines))
}

// named returns a service's name with its phase.
func (p *detailsPane) named(name string) text.Line {
	line := text.Plain(name + "  ")
	if s := p.roster.Service(name); s != nil {
		return line.Then(p.app.badge(phaseOf(s)))
	}
	return line
}

func (p *detailsPane) describeService(f *facts, s *report.Service) {
	a, def, state := p.app, s.Definition, s.State
	var when []string
	if state.Run > 0 {
		when = append(when, fmt.Sprintf("run #%d", state.Run))
	}
	if state.Live {
		when = append(when, "since "+clock(state.StartedAt))
	} else if !state.FinishedAt.IsZero() {
		when = append(when, "ended "+clock(state.FinishedAt))
	}
	if state.PID != 0 {
		when = append(when, fmt.Sprintf("PID %d", state.PID))
	}
	if state.RestartCount > 0 {
		when = append(when, words.Count(state.RestartCount, "restart"))
	}
	f.add("State", a.badge(phaseOf(s)).Add(a.look.Normal, "  "+strings.Join(when, ", ")))
	f.add("Why", append([]text.Line{text.New(a.troubleTone(s), headline(s))}, p.causes()...)...)
	f.add("Errors", a.errorLines(s.Assessment.Code, f.width-labelWidth)...)
	f.text("Started by", s.Origin())
	f.add("URL", text.New(a.look.Accent, s.URL))
	f.text("About", def.Mask(def.Description))
	f.text("Command", def.Command())
	f.text("Directory", words.Tilde(def.Mask(def.Context.Dir)))

	var needs []text.Line
	for _, d := range def.DependsOn {
		needs = append(needs, p.named(d.Service).Add(a.look.Muted, "  "+waitsUntil(d.Condition)))
	}
	for _, prerequisite := range def.BeforeStart {
		needs = append(needs, text.Plain(prerequisite.Action).Add(a.look.Muted, "  before start"))
	}
	f.add("Needs", needs...)
	f.text("Needed by", strings.Join(s.Dependents, ", "))
	f.text("Ready by", readyBy(state.ReadyBy))
	p.describeProbes(f, s.Health)
	f.text("Ports", describePorts(s))
	p.describeUsage(f, s)
	describeExtras(f, def)
	f.text("Unit", s.Unit)
}

// readyBy words what shows a service to be ready. A probe has a row of its own.
func readyBy(sign record.ReadyBy) string {
	return map[record.ReadyBy]string{"port": "its port", "log": "a line of output", "exit": "ending well", "quiet": "going quiet"}[sign]
}

func waitsUntil(condition config.Condition) string {
	return "waits until " + strings.ReplaceAll(strings.TrimPrefix(string(condition), "process_"), "_", " ")
}

func (p *detailsPane) describeProbes(f *facts, h assess.Health) {
	f.add("Readiness", p.probe(h.Readiness, h.Observed, h.Ready)...)
	f.add("Liveness", p.probe(h.Liveness, h.Observed && !h.Liveness.LastAttempt.IsZero(), h.Alive)...)
}

func (p *detailsPane) probe(h assess.ProbeHealth, observed, passing bool) []text.Line {
	look := p.app.look
	verdict := text.New(look.Bad, "✗ failing")
	switch {
	case !h.Configured:
		return nil
	case !observed:
		return []text.Line{text.New(look.Muted, "○ not checked").Add(look.Normal, "  "+h.Target), text.New(look.Muted, h.LastError)}
	case passing && h.ConsecutiveFailures == 0:
		return []text.Line{text.New(look.Good, "✓ passing").Add(look.Normal, "  "+h.Target)}
	case h.LastError == "":
		verdict = text.New(look.Busy, "◌ pending")
	}
	return []text.Line{verdict.Add(look.Normal, "  "+h.Target), text.New(look.Bad, h.LastError)}
}

func describePorts(s *report.Service) string {
	origins := map[int]string{}
	for _, port := range s.DetectedPorts {
		origins[port] = " (detected)"
	}
	for _, port := range s.Definition.Ports {
		if delete(origins, port.Number); port.Auto {
			origins[port.Number] = " (auto)"
		}
	}
	return strings.Join(lists.Map(s.Ports(), func(port int) string { return fmt.Sprint(port) + origins[port] }), ", ")
}

func (p *detailsPane) describeUsage(f *facts, s *report.Service) {
	m, ok := p.usage(s)
	if !ok {
		return
	}
	cpu := lists.Map(m.Samples, func(s usage.Sample) float64 { return s.CPUPercent })
	bytes := lists.Map(m.Samples, func(s usage.Sample) float64 { return float64(s.MemoryBytes) })
	look, last := p.app.look, m.Samples[len(m.Samples)-1]
	peak := "  peak " + memory(m.PeakMemoryBytes) + ", " + m.MemoryTrend
	width := f.width - labelWidth - usageWidth - len(peak)
	f.add("CPU", text.Plain(percent(last.CPUPercent)).Left(usageWidth).Add(look.Accent, words.Sparkline(cpu, 10, width)))
	f.add("Memory", text.Plain(memory(last.MemoryBytes)).Left(usageWidth).Add(look.Accent, words.Sparkline(bytes, 1+1.5*float64(m.PeakMemoryBytes), width)).Add(look.Muted, peak))
}

func describeExtras(f *facts, def report.Definition) {
	if policy := def.Availability.Restart; policy != config.RestartNo {
		f.text("Restart", strings.ReplaceAll(string(policy), "_", " "))
	}
	f.text("Limits", words.Limits(def.Limits))
	if w := def.Watch; w != nil {
		paths := strings.Join(w.Paths, ", ")
		if len(w.Ignore) > 0 {
			paths += " but not " + strings.Join(w.Ignore, ", ")
		}
		f.text("Watch", def.Mask(paths))
	}
	f.text("On demand", words.OnDemand(def.OnDemand))
	if def.TTY {
		f.text("Terminal", "Enter in the log panel connects, Ctrl+] leaves")
	}
	f.text("Tags", strings.Join(def.Tags, ", "))
}

func (p *detailsPane) describeAction(f *facts, action *report.Action) {
	a, result, def := p.app, action.State, action.Definition
	state := a.badge(statusOf(result.Status))
	if result.Run > 0 {
		state = state.Add(a.look.Normal, fmt.Sprintf("  run #%d at %s", result.Run, clock(result.StartedAt)))
	}
	if !result.FinishedAt.IsZero() {
		state = state.Add(a.look.Normal, ", took "+words.Duration(result.Duration))
	}
	f.add("State", state)
	f.add("Why", text.New(a.toneOf(string(result.Status)), result.Error))
	f.text("About", action.Description)
	f.text("Command", cmp.Or(result.CommandPreview, action.Command))
	f.text("Directory", words.Tilde(p.snapshot.Project.Mask(def.Dir)))
	f.text("Parameters", strings.Join(lists.Map(def.Params, func(p config.Param) string { return p.Name }), ", "))
	var traits []string
	if action.Interactive {
		traits = append(traits, "takes the terminal")
	}
	if action.Confirm {
		traits = append(traits, "asks first")
	}
	if def.Timeout > 0 {
		traits = append(traits, "times out after "+def.Timeout.String())
	}
	f.text("Notes", strings.Join(traits, ", "))
	if f.text("Schedule", action.Schedule); !action.NextRun.IsZero() {
		f.text("Next run", clock(action.NextRun))
	}
}
