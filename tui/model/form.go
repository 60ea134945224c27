package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"kranz/translate/config"
)

// Control is how a field is filled in.
type Control int

// The controls.
const (
	// Typed is text or a number.
	Typed Control = iota
	// Choice is one of a parameter's options.
	Choice
	// Box is a switch, or one option of a set.
	Box
)

// Field is one row of a form.
type Field struct {
	Param   *config.Param
	Control Control
	// Text is what was typed.
	Text string
	// Option is the index of the option that is chosen or that a box stands for, or -1.
	Option int
	// On says that a box is checked.
	On bool
}

// Label returns the name of the field's option, or "".
func (f *Field) Label() string {
	if f.Option < 0 {
		return ""
	}
	return cmp.Or(f.Param.Options[f.Option].Label, f.Param.Options[f.Option].Value)
}

// Change flips a box, or moves a choice by step, through "none" if the parameter may be left out.
func (f *Field) Change(step int) {
	switch f.Control {
	case Box:
		f.On = !f.On
	case Choice:
		first := 0
		if !f.Param.Required && (f.Param.Optional || f.Param.Default == nil) {
			first = -1
		}
		if f.Option += step; f.Option < first {
			f.Option = len(f.Param.Options) - 1
		} else if f.Option == len(f.Param.Options) {
			f.Option = first
		}
	}
}

// Form is an action's parameters while they are filled in.
type Form struct {
	Action *config.Action
	Fields []Field
}

// NewForm returns a form that holds the defaults.
func NewForm(action *config.Action) *Form {
	form := &Form{Action: action}
	for i := range action.Params {
		p := &action.Params[i]
		defaults := p.Defaults()
		isDefault := func(o config.Option) bool { return slices.Contains(defaults, o.Value) }
		switch {
		case p.IsSet():
			for at, option := range p.Options {
				form.Fields = append(form.Fields, Field{Param: p, Control: Box, Option: at, On: isDefault(option)})
			}
		case p.IsSwitch():
			form.Fields = append(form.Fields, Field{Param: p, Control: Box, Option: -1, On: slices.Contains(defaults, "true")})
		case len(p.Options) > 0:
			form.Fields = append(form.Fields, Field{Param: p, Control: Choice, Option: slices.IndexFunc(p.Options, isDefault)})
		default:
			form.Fields = append(form.Fields, Field{Param: p, Option: -1, Text: cmp.Or(defaults...)})
		}
	}
	return form
}

// Render returns the form's values and the command that they make.
func (f *Form) Render() (config.Arguments, config.Invocation, error) {
	texts := map[*config.Param][]string{}
	for _, field := range f.Fields {
		p := field.Param
		switch {
		case p.IsSwitch() && (field.On || p.Default != nil || p.Required):
			texts[p] = []string{fmt.Sprint(field.On)}
		case field.Control == Choice && field.Option >= 0, p.IsSet() && field.On:
			texts[p] = append(texts[p], p.Options[field.Option].Value)
		case field.Text != "":
			texts[p] = []string{field.Text}
		}
	}
	arguments := config.Arguments{}
	for i := range f.Action.Params {
		p, value := &f.Action.Params[i], json.RawMessage("null")
		if texts[p] != nil {
			var err error
			if value, err = p.Parse(texts[p]...); err != nil {
				return nil, config.Invocation{}, err
			}
		}
		arguments[p.Name] = value
	}
	invocation, err := f.Action.Render(arguments)
	return arguments, invocation, err
}
