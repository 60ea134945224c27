package units

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kranz/journalread"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
	"kranz/units/state"
)

// scene is one look at a project: its configuration beside what is going on.
type scene struct {
	// rt is nil when the checkout has no runtime.
	rt      *live.Runtime
	cfg     *live.Config
	units   unitStates
	records map[string]*live.Record
	// services are the configured ones, then those that were removed and still run.
	services []*service
	byName   map[string]*service
	// unloadable is set when there is no runtime and the files do not load.
	// The services are then those that history knows, with names alone.
	unloadable error
}

// service is one service in a scene.
type service struct {
	// def is the configured definition, and inForce the one that it runs by.
	def, inForce *config.Service
	// rec is under another name than def while a renamed service has not been restarted.
	rec     *live.Record
	pending *Pending
}

func (s *service) name() string   { return s.def.Name }
func (s *service) key() string    { return s.rec.Target.Key() }
func (s *service) removed() bool  { return s.pending != nil && s.pending.Kind == "remove" }
func (s *service) canStart() bool { return s.def.Lifecycle.Start != nil && !s.removed() }

func (s *service) canStop() bool {
	return s.inForce.Supervision != config.Detached || s.inForce.Lifecycle.Stop != nil || !s.rec.Up
}

// active reports whether there is anything to stop.
func (s *service) active() bool { return s.rec.Active() || s.rec.Operation != "" }

// look takes a scene, first bringing into line any record that systemd contradicts.
func (p *Project) look(ctx context.Context) (*scene, error) {
	sc, err := p.lookLive(ctx)
	if sc != nil || err != nil && !errors.Is(err, live.ErrGone) {
		return sc, err
	}
	project, err := p.read(nil, nil)
	if err == nil {
		return newScene(nil, &live.Config{Project: project}, nil), nil
	}
	if p.profile().Directory == "" {
		return nil, err
	}
	sc = newScene(nil, &live.Config{Project: p.fromHistory()}, nil)
	sc.unloadable = err
	p.warnf("answering from history, because the configuration does not load: %s", Explain(err).Message)
	return sc, nil
}

// lookLive returns nil when there is no runtime.
func (p *Project) lookLive(ctx context.Context) (*scene, error) {
	rt, states, err := p.find(ctx)
	if rt == nil || err != nil {
		return nil, err
	}
	cfg, err := p.liveConfig(rt)
	if err != nil {
		return nil, err
	}
	records := readRecords(rt)
	for key, r := range records {
		if doubtful(r, states) {
			if records[key], err = p.reconcile(ctx, rt, key); err != nil {
				return nil, err
			}
		}
	}
	sc := newScene(rt, cfg, records)
	sc.units = states
	return sc, nil
}

// lookRunning is look for a call that needs a live runtime.
func (p *Project) lookRunning(ctx context.Context) (*scene, error) {
	sc, err := p.lookLive(ctx)
	if sc == nil && err == nil {
		err = p.NotRunning(ctx)
	}
	return sc, err
}

func readRecords(rt *live.Runtime) map[string]*live.Record {
	records := map[string]*live.Record{}
	for _, key := range rt.Keys() {
		if r := rt.Record(key); r.Target.Kind != "" {
			records[key] = r
		}
	}
	return records
}

func newScene(rt *live.Runtime, cfg *live.Config, records map[string]*live.Record) *scene {
	sc := &scene{rt: rt, cfg: cfg, records: records, byName: map[string]*service{}}
	for i := range cfg.Project.Services {
		def := &cfg.Project.Services[i]
		s := &service{def: def, inForce: def, rec: sc.record(state.ServiceTarget(def.Name))}
		if s.rec.Active() && s.rec.Fingerprint != cfg.Fingerprints[def.Name] {
			sc.keepOld(s, "update", "its definition has changed")
		}
		sc.add(s)
	}

	var strays []*live.Record
	for _, r := range records {
		if r.Target.Kind == state.ServiceKind && r.Active() && sc.byName[r.Target.Name] == nil {
			strays = append(strays, r)
		}
	}
	slices.SortFunc(strays, func(a, b *live.Record) int { return strings.Compare(a.Target.Name, b.Target.Name) })
	for _, r := range strays {
		if at := slices.IndexFunc(sc.services, func(s *service) bool { return s.def.ID == r.ServiceID && !s.active() }); at >= 0 {
			sc.services[at].rec = r
			sc.keepOld(sc.services[at], "rename", "it was started as "+r.Target.Name)
			continue
		}
		s := &service{def: &config.Service{ID: r.ServiceID, Name: r.Target.Name, StopOnExit: !r.Detached}, rec: r}
		sc.keepOld(s, "remove", "it is no longer in the configuration")
		s.def = s.inForce
		sc.add(s)
	}
	return sc
}

func (sc *scene) add(s *service) {
	sc.services = append(sc.services, s)
	sc.byName[s.name()] = s
}

// keepOld marks a service that runs by an earlier definition.
func (sc *scene) keepOld(s *service, kind, reason string) {
	s.pending = &Pending{ServiceID: s.def.ID, Name: s.def.Name, Kind: kind, Reason: reason}
	s.inForce = s.def
	if spec, err := sc.rt.Spec(s.key()); err == nil && spec.Service != nil {
		s.inForce = spec.Service
	}
}

// record returns a target's record, which is empty if nothing has happened to it.
func (sc *scene) record(t state.Target) *live.Record {
	if r := sc.records[t.Key()]; r != nil {
		return r
	}
	return &live.Record{Target: t}
}

// startGraph holds the dependencies as configured.
func (sc *scene) startGraph() *translate.Graph {
	return sc.graph(func(s *service) []config.Dependency { return s.def.DependsOn })
}

// stopGraph holds the dependencies that the running services were started with.
func (sc *scene) stopGraph() *translate.Graph {
	return sc.graph(func(s *service) []config.Dependency { return s.inForce.DependsOn })
}

func (sc *scene) graph(dependencies func(*service) []config.Dependency) *translate.Graph {
	nodes := make([]*config.Service, len(sc.services))
	for i, s := range sc.services {
		nodes[i] = &config.Service{Name: s.name(), DependsOn: dependencies(s)}
	}
	return translate.NewGraph(nodes)
}

// named returns those of the named services that the scene has.
func (sc *scene) named(names []string) []*service {
	var services []*service
	for _, name := range names {
		if s := sc.byName[name]; s != nil {
			services = append(services, s)
		}
	}
	return services
}

func namesOf(services []*service) []string {
	names := make([]string, len(services))
	for i, s := range services {
		names[i] = s.name()
	}
	return names
}

func filter(services []*service, keep func(*service) bool) []*service {
	return slices.DeleteFunc(slices.Clone(services), func(s *service) bool { return !keep(s) })
}

// fromHistory returns a project that has the name of each service that ever ran.
func (p *Project) fromHistory() *config.Project {
	project := &config.Project{Title: p.profile().Project, Directory: p.directory}
	checkout := p.checkout(nil)
	keys, _ := checkout.Keys() // unreadable history is no history
	for _, key := range keys {
		if runs, _ := checkout.Runs(key); len(runs) > 0 && runs[0].Target.Kind == state.ServiceKind {
			project.Services = append(project.Services, config.Service{Name: runs[0].Target.Name})
		}
	}
	slices.SortFunc(project.Services, func(a, b config.Service) int { return strings.Compare(a.Name, b.Name) })
	return project
}

// journal returns where the checkout's output is, and the id that marks it there.
func (p *Project) journal(sc *scene) (journalread.Journal, string) {
	if sc.rt != nil {
		return sc.rt.Journal, sc.rt.JournalID
	}
	return p.profile().Journal, p.checkout(nil).JournalID()
}
