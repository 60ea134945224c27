package units

import (
	"context"
	"maps"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/checkout"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/plan"
)

// Consent is the approval that a caller gives, as in a Request.
type Consent struct {
	Confirmed bool
	Token     string
}

// AddAdHoc adds a service to the runtime, or replaces its namesake, and returns the approved request that
// brings it up. Dir may be relative to the project. With bad input or too little consent it changes nothing.
//
// It creates the runtime, unless the policy is JoinsOnly.
func (p *Project) AddAdHoc(ctx context.Context, a config.AdHoc, consent Consent) (start plan.Request, created bool, err error) {
	e, units, err := p.Find(ctx)
	switch {
	case err != nil:
		return start, false, err
	case !usable(e, units) && p.client.JoinsOnly:
		return start, false, p.NotRunning(ctx)
	case !usable(e, units):
		e = nil
	}
	if err := p.PrepareWorktree(); err != nil {
		return start, false, err
	}
	a.By = p.client.asker().String()
	a, project, err := p.Loader(e).Admit(a)
	if err == nil {
		err = p.Editor().Confine(a.Dir)
	}
	if err == nil && e == nil {
		_, err = p.client.approveAdHoc(&engine.Snapshot{Snapshot: plan.AtRest(project)}, a, nil, consent)
	}
	if err == nil && e == nil {
		e, created, err = p.ensure(ctx, a)
	}
	if err != nil {
		return start, false, err
	}
	start, err = p.addAdHoc(ctx, e, a, consent)
	return start, created, err
}

// approveAdHoc returns the request that brings up an ad hoc service of the snapshot, if the consent covers it.
// Earlier is its namesake, or nil.
func (c *Client) approveAdHoc(snap *engine.Snapshot, a config.AdHoc, earlier *config.AdHoc, consent Consent) (plan.Request, error) {
	r := plan.Request{Verb: plan.Start, Selectors: []string{a.Name}, Confirmed: consent.Confirmed, Token: consent.Token, By: c.asker()}
	r.Replaces = earlier != nil && !earlier.SameCall(a)
	if s := snap.Service(a.Name); s != nil && s.Outdated != nil {
		r.Verb = plan.Restart
	}
	planned, err := snap.Plan(r)
	if err != nil {
		return plan.Request{}, err
	}
	if sameSet(planned.Targets, r.Selectors) {
		r.Expect = r.Selectors // the caller means to replace it, but may not know of its dependents
	}
	planned.Fingerprint = translate.Fingerprint(planned.Fingerprint, a.Words, a.Dir, a.Env, a.Port, a.DependsOn, a.For)
	if err := c.approve(snap.Runtime, planned, r); err != nil {
		return plan.Request{}, err
	}
	return plan.Request{Verb: r.Verb, Selectors: r.Selectors, Replaces: r.Replaces, Confirmed: true}, nil
}

// addAdHoc makes the service part of the runtime's configuration, once its start has been approved.
func (p *Project) addAdHoc(ctx context.Context, e *engine.Engine, a config.AdHoc, consent Consent) (plan.Request, error) {
	unlock, err := e.Lock(ctx)
	if err != nil {
		return plan.Request{}, err
	}
	defer unlock()
	old, err := e.Config()
	if err != nil {
		return plan.Request{}, err
	}
	recaptured := map[string]string{}
	maps.Copy(recaptured, old.Recaptured)
	earlier := old.Project.AdHocService(a.Name)
	if earlier != nil && earlier.SameCall(a) && e.Record(translate.ServiceKey(a.Name)).Active() {
		a = *earlier
	} else if !p.client.JoinsOnly {
		// It is run as if from the caller's shell.
		recaptured[load.AdHocID(a.Name)], err = saveCallersEnviron(e.Runtime)
		if err != nil {
			return plan.Request{}, err
		}
	}
	l := p.Loader(e).WithAdHoc(checkout.ReplaceAdHoc(old.Project.AdHoc, a))
	trial, err := l.Reload(ctx, old, recaptured, checkout.ReloadOptions{DryRun: true})
	if err != nil {
		return plan.Request{}, err
	}
	trial.Generation = old.Generation // a token is for the generation that stays if this is refused
	start, err := p.client.approveAdHoc(engine.NewSnapshot(e.Runtime, trial, e.Records()), a, earlier, consent)
	if err != nil {
		return plan.Request{}, err
	}
	cfg, err := l.Reload(ctx, old, recaptured, checkout.ReloadOptions{})
	if err == nil {
		e.WarnUnsaved(e.Checkout().NoteAdHoc(cfg.Project))
	}
	return start, err
}

// saveCallersEnviron stores this process's environment, and returns its id. The runtime's lock must be held.
func saveCallersEnviron(rt *live.Runtime) (string, error) {
	env, err := command.Capture()
	if err != nil {
		return "", err
	}
	return env.ID(), rt.SaveEnviron(env)
}
