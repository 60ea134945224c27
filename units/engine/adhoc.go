package engine

import (
	"context"
	"errors"
	"maps"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// RemoveAdHoc stops an ad hoc service and forgets it, unless it is asked for anew meanwhile.
// A runtime with no configuration ends with its last one.
func (e *Engine) RemoveAdHoc(ctx context.Context, a config.AdHoc) error {
	// The stop has no author, or the next service of this name would count as stopped on purpose.
	stop := plan.Request{Verb: plan.Stop, Selectors: []string{a.Name}, NoDeps: true, Reason: record.Automatic}
	for {
		_, err := e.Apply(ctx, stop, func(snap *Snapshot, _ *plan.Plan) error { return checkCurrent(snap.Project, a) })
		var rest *config.Project
		if err == nil {
			rest, err = e.forgetAdHoc(ctx, a)
		}
		switch {
		case errors.Is(err, errStartedAgain):
		case errors.Is(err, errReplaced), fault.Is(err, fault.SelectorNotFound):
			return nil
		case err != nil || rest.Format != config.NoFile || len(rest.Services) > 0:
			return err
		default:
			return e.Down(ctx, nil)
		}
	}
}

var (
	errReplaced     = errors.New("the service has been replaced")
	errStartedAgain = errors.New("the service has been started again")
)

func checkCurrent(project *config.Project, a config.AdHoc) error {
	current := project.AdHocService(a.Name)
	if current == nil || !current.SameCall(a) || !current.Until.Equal(a.Until) {
		return errReplaced
	}
	return nil
}

// forgetAdHoc takes a stopped ad hoc service out of the configuration, and returns what is left.
func (e *Engine) forgetAdHoc(ctx context.Context, a config.AdHoc) (*config.Project, error) {
	unlock, err := e.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, err := e.Config()
	if err != nil {
		return nil, err
	}
	if err := checkCurrent(old.Project, a); err != nil {
		return nil, err
	}
	if e.Record(translate.ServiceKey(a.Name)).Active() {
		return nil, errStartedAgain
	}
	cfg := live.NewConfig(old.Project.WithoutAdHoc(a.Name), old.Generation+1, old.Environ)
	cfg.Stamps = old.Stamps
	cfg.Recaptured = maps.Clone(old.Recaptured)
	if s := old.Project.Service(a.Name); s != nil {
		delete(cfg.Recaptured, s.ID)
		e.WarnUnsaved(errors.Join(e.Checkout().ReleasePorts(s.ID), e.Checkout().NoteAdHoc(cfg.Project)))
	}
	cfg.LastError = old.LastError
	if err := e.SaveConfig(cfg); err != nil {
		return nil, err
	}
	summary := a.Name + " removed"
	if !e.caller.IsZero() {
		summary += " by " + e.caller.String()
	}
	e.RecordGeneration(cfg, summary)
	if cfg.Project.Format == config.NoFile && len(cfg.Project.Services) == 0 {
		return cfg.Project, e.MarkClosing() // so that nothing joins it before its down
	}
	return cfg.Project, nil
}
