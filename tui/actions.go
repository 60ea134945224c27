package tui

import (
	"cmp"
	"strings"

	"kranz/translate/config"
	"kranz/tui/model"
	"kranz/tui/text"
	"kranz/units"
	"kranz/units/plan"
	"kranz/units/record"
	"kranz/units/report"
)

func (s *session) toggleAction(action *report.Action) {
	switch {
	case action.State.Status == record.StatusRunning:
		s.app.confirm("Cancel "+action.ID+"?", "end it", s.app.prose("This ends its run and all that it has started."), func() {
			perform(s, func(p *units.Project) (string, error) {
				id, _, err := p.CancelAction(s.ctx, action.ID, "")
				return id, err
			}, func(string) {})
		})
	case len(action.Definition.Params) > 0:
		s.showForm(action)
	default:
		s.runAction(action, nil)
	}
}

func (s *session) runAction(action *report.Action, params config.Arguments) {
	carryOut := s.apply
	if action.Interactive {
		carryOut = s.interact
	}
	s.request(plan.Request{Verb: plan.RunAction, Action: action.ID, Params: params}, carryOut)
}

// formSheet asks for an action's parameters, and shows the command that they make.
type formSheet struct {
	sheet
	*model.Form
	project *config.Project
}

func (s *session) showForm(action *report.Action) {
	f := &formSheet{Form: model.NewForm(action.Definition), project: s.snapshot.Project}
	f.title, f.modal, f.body, f.moved = "Run "+action.ID, true, f.lines, f.edit
	f.choices = func() (int, int) { return 0, len(f.Fields) }
	for _, field := range f.Fields {
		f.inputAt = max(f.inputAt, min(text.Plain(field.Param.Name).Width(), 24)+3)
	}
	picked := func() bool { return f.input == nil }
	change := func(step int) func() { return func() { f.Fields[f.cursor].Change(step) } }
	cycle := func(step int) func() {
		return func() { f.move((f.cursor+step+len(f.Fields))%len(f.Fields) - f.cursor) }
	}
	f.buttons = []binding{
		button("Space →", "change", change(1)).only(picked),
		on("←", "", change(-1)).only(picked),
		button("Tab", "next", cycle(1)),
		on("Shift+Tab", "", cycle(-1)),
		button("Enter", "run", func() {
			arguments, _, _ := f.Render()
			f.close()
			s.runAction(action, arguments)
		}).only(func() bool { _, _, err := f.Render(); return err == nil }),
		button("Esc", "cancel", f.close),
	}
	s.app.open(&f.sheet)
	f.edit()
}

// edit gives the field under the cursor an editor, if it is typed.
func (f *formSheet) edit() {
	field := &f.Fields[f.cursor]
	if f.input = nil; field.Control == model.Typed {
		f.input = newInput(field.Text, func(typed string) { field.Text = typed })
		if field.Param.IsSecret(field.Text) {
			f.input.field.SetMaskCharacter('•')
		}
	}
}

func (f *formSheet) lines(width int) []text.Line {
	look := f.app.look
	width = min(width, proseWidth)
	var lines []text.Line
	for i, field := range f.Fields {
		var label text.Line
		if i == 0 || f.Fields[i-1].Param != field.Param {
			if label = text.New(look.Bold, field.Param.Name); field.Param.Required {
				label = label.Add(look.Bad, "*")
			}
		}
		lines = append(lines, label.Left(f.inputAt).Then(f.value(field)).Left(width))
	}
	lines = append(lines, text.New(look.Muted, f.Fields[f.cursor].Param.Prompt).Wrap(width)...)
	lines = append(lines, nil)
	_, invocation, err := f.Render()
	if err != nil {
		return append(lines, text.Paragraphs(look.Bad, err.Error(), width)...)
	}
	return append(lines, text.Hang(text.New(look.Muted, "$ "), text.New(look.Good, f.project.Mask(invocation.Preview)), width)...)
}

func (f *formSheet) value(field model.Field) text.Line {
	switch {
	case field.Control == model.Choice:
		return text.Plain("◂ " + cmp.Or(field.Label(), "none") + " ▸")
	case field.Control == model.Box && field.On:
		return text.Plain("[x] " + field.Label())
	case field.Control == model.Box:
		return text.Plain("[ ] " + field.Label())
	case field.Param.IsSecret(field.Text):
		return text.Plain(strings.Repeat("•", len([]rune(field.Text))))
	}
	return text.Plain(field.Text)
}
