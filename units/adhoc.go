package units

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/plan"
)

// AdHoc is a service that no file declares.
type AdHoc = config.AdHoc

// Consent is the approval that a caller gives, as in a Request.
type Consent struct {
	Confirmed bool
	Token     string
}

// AddAdHoc adds a service to the runtime, or replaces its namesake, and returns the approved request that
// brings it up. Dir may be relative to the project. With bad input or too little consent it changes nothing.
//
// It creates the runtime, unless the policy is JoinsOnly.
func (p *Project) AddAdHoc(ctx context.Context, a AdHoc, consent Consent) (start plan.Request, created bool, err error) {
	e, units, err := p.find(ctx)
	switch {
	case err != nil:
		return start, false, err
	case !usable(e, units) && p.client.JoinsOnly:
		return start, false, p.NotRunning(ctx)
	case !usable(e, units):
		e = nil
	}
	a.By = strings.TrimSpace(string(p.client.Surface) + " " + p.client.Label)
	a, project, err := p.loader(e).admit(a)
	if err == nil && e == nil {
		_, err = p.client.approveAdHoc(engine.NewSnapshot(nil, &live.Config{Project: project}, nil), a, consent)
	}
	if err == nil && e == nil {
		e, created, err = p.ensure(ctx, a)
	}
	if err != nil {
		return start, false, err
	}
	start, err = p.loader(e).addAdHoc(ctx, a, consent)
	return start, created, err
}

// approveAdHoc returns the request that brings up an ad hoc service of the snapshot, if the consent covers it.
func (policy Policy) approveAdHoc(snap *engine.Snapshot, a AdHoc, consent Consent) (plan.Request, error) {
	r := plan.Request{Verb: plan.Start, Selectors: []string{a.Name}, Confirmed: consent.Confirmed, Token: consent.Token}
	if s := snap.Service(a.Name); s != nil && s.Outdated != nil {
		r.Verb = plan.Restart
	}
	if r.Verb == plan.Restart && policy.ConfirmsStops {
		r.Expect = r.Selectors // the caller means to replace it, but may not know of its dependents
	}
	planned, err := snap.Plan(r)
	if err != nil {
		return plan.Request{}, err
	}
	planned.Fingerprint = translate.Fingerprint(planned.Fingerprint, a.Words, a.Dir, a.Env, a.Port, a.DependsOn, a.For)
	if err := policy.approve(snap.Runtime, planned, r); err != nil {
		return plan.Request{}, err
	}
	return plan.Request{Verb: r.Verb, Selectors: r.Selectors, Confirmed: true}, nil
}

// admit checks an ad hoc service against the project, and returns it completed, and the project with it.
func (l loader) admit(a AdHoc) (AdHoc, *config.Project, error) {
	switch {
	case len(a.Words) == 0 || strings.TrimSpace(a.Words[0]) == "":
		return a, nil, fault.New(fault.MissingCommand, "%q needs a command", a.Name)
	case a.Name == "" || strings.HasPrefix(a.Name, "-") || strings.ContainsAny(a.Name, "/#"):
		return a, nil, fault.New(fault.InvalidArguments, "%q cannot be a service's name", a.Name).WithHint("Choose one with no / or #, and no - at its start.")
	case !utf8.ValidString(strings.Join(append([]string{a.Name, a.Dir, fmt.Sprint(a.Env)}, a.Words...), " ")):
		return a, nil, fault.New(fault.InvalidArguments, "the service's name, directory, variables and command must be UTF-8")
	case a.For < 0:
		return a, nil, fault.New(fault.InvalidArguments, "a service cannot last for %s", a.For)
	case a.For > 0:
		a.Until = time.Now().Add(a.For)
	}
	if !filepath.IsAbs(a.Dir) {
		a.Dir = filepath.Join(l.project.directory, a.Dir)
	}
	dir, err := realDirectory(a.Dir)
	if err != nil {
		return a, nil, err
	}
	a.Dir = dir
	project, err := l.load()
	if err != nil {
		return a, nil, err
	}
	a.DependsOn = slices.Clone(a.DependsOn)
	for i, name := range a.DependsOn {
		s, err := plan.NewSnapshot(plan.Input{Project: project}).One(name)
		if err != nil {
			return a, nil, err
		}
		a.DependsOn[i] = s.Name()
	}
	l.adHoc = withAdHoc(project.AdHoc, a)
	project, err = l.load()
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		// The files have just loaded, so the fault is in the arguments.
		return a, nil, fault.New(fault.InvalidArguments, "%s", invalid.Faults[0].Message).WithHint("%s", cmp.Or(invalid.Faults[0].Hint, "Nothing was changed."))
	}
	if err == nil && project.AdHocService(a.Name) == nil {
		return a, nil, fault.New(fault.ServiceExists, "the configuration declares %q already", a.Name).
			WithHint("Choose another name; %v starts that one.", fault.Try(fault.Start, a.Name))
	}
	return a, project, err
}

// withAdHoc returns a copy of the list in which a has its namesake's place, or the last.
func withAdHoc(list []AdHoc, a AdHoc) []AdHoc {
	list = slices.Clone(list)
	if i := slices.IndexFunc(list, func(old AdHoc) bool { return old.Name == a.Name }); i >= 0 {
		list[i] = a
		return list
	}
	return append(list, a)
}

// addAdHoc makes the service part of the runtime's configuration, once its start has been approved.
func (l loader) addAdHoc(ctx context.Context, a AdHoc, consent Consent) (plan.Request, error) {
	e := l.engine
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
	} else if !l.project.client.JoinsOnly {
		// It is run as if from the caller's shell.
		recaptured[load.AdHocID(a.Name)], err = saveCallersEnviron(e.Runtime)
		if err != nil {
			return plan.Request{}, err
		}
	}
	l.adHoc = withAdHoc(old.Project.AdHoc, a)
	trial, err := l.reload(ctx, old, recaptured, ReloadOptions{DryRun: true})
	if err != nil {
		return plan.Request{}, err
	}
	trial.Generation = old.Generation // a token is for the generation that stays if this is refused
	start, err := l.project.client.approveAdHoc(engine.NewSnapshot(e.Runtime, trial, e.Records()), a, consent)
	if err != nil {
		return plan.Request{}, err
	}
	_, err = l.reload(ctx, old, recaptured, ReloadOptions{})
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

// deleteAdHoc is DeleteService for a service that is in no file.
func (obs *observation) deleteAdHoc(ctx context.Context, s *plan.Service) (*DeletedService, error) {
	if err := checkUnneeded(obs.Project, s.Name()); err != nil {
		return nil, err
	}
	return &DeletedService{Name: s.Name(), Stopped: s.Active()}, obs.engine.RemoveAdHoc(ctx, *obs.Project.AdHocService(s.Name()))
}
