package plan

import (
	"cmp"
	"errors"
	"slices"

	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/record"
)

func (snap *Snapshot) planAction(p *Plan, r Request) error {
	a, err := snap.Action(r.Action)
	if err != nil {
		return err
	}
	if len(r.Typed)+len(r.Omitted) > 0 {
		r.Params, err = a.ParseArguments(r.Typed, r.Omitted)
	}
	if err == nil {
		p.Invocation, err = a.Render(r.Params)
	}
	if err == nil {
		p.Invocation, err = a.Append(p.Invocation, r.Args)
	}
	if refused, ok := errors.AsType[*config.ArgumentError](err); ok {
		refused.Message = snap.Project.Mask(refused.Message) // it may list options that variables have filled in
	}
	if err != nil {
		return err
	}
	p.Run = a
	p.Action = a.ID()
	p.Targets = []string{a.ID()}
	p.CommandPreview = snap.Project.Mask(p.Invocation.Preview)
	p.Reasons = p.Invocation.Confirm
	if a.DependsOn == nil || r.NoDeps {
		return nil
	}
	start := DependenciesOf(a)
	start.By = r.By
	first, err := snap.Plan(start)
	if err == nil {
		p.Reasons = slices.Concat(p.Reasons, first.Reasons)
	}
	return err
}

// DependenciesOf returns the request that starts what an action depends on. The action's own approval covers it.
func DependenciesOf(a *config.Action) Request {
	return Request{Verb: Up, Selectors: a.DependsOn, NoRestart: true, Confirmed: true}
}

// RunningAction returns the record of the action that keeps an owner busy, or nil.
func (snap *Snapshot) RunningAction(owner string) *record.Record {
	for _, r := range snap.Records {
		if r.Target.Action != nil && r.Target.Action.Owner == owner && r.Live() {
			return r
		}
	}
	return nil
}

// AdmitAction fails unless an action may begin now.
func (snap *Snapshot) AdmitAction(a *config.Action, hasTerminal bool) error {
	if a.Interactive && !hasTerminal {
		return fault.New(fault.InteractiveAction, "%s is interactive and needs a terminal", a.ID()).
			WithHint("Run `kranz actions run %s` in one, or use the TUI.", config.QuoteWords([]string{a.ID()}))
	}
	if busy := snap.RunningAction(a.Owner); busy != nil {
		return fault.New(fault.ActionBusy, "%s is running, started by %s, and %s runs one action at a time",
			busy.Target, cmp.Or(busy.StartedBy.String(), "the runtime"), a.Owner).
			WithHint("Wait for it, or end it with %v.", fault.Try(fault.ActionCancel, busy.Target.String())).
			With(fault.Facts{Requested: a.ID(), Running: busy.Target.String()})
	}
	return nil
}
