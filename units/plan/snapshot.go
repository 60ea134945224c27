// Package plan works out what a request comes to, given a snapshot of what is
// configured and what is running. It does no I/O and changes nothing.
package plan

import (
	"cmp"
	"slices"
	"strings"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/lists"
	"kranz/units/record"
)

// Input is what a Snapshot is made of. Only Project must be set.
type Input struct {
	RuntimeID  string
	Generation int
	Project    *config.Project
	// Fingerprints stand for the services' definitions, by name.
	Fingerprints map[string]string
	// Records are by key.
	Records map[string]*record.Record
	// Lookup is needed if there are Records.
	Lookup Lookup
	// Disk is needed for inputs, outputs and data to count.
	Disk Disk
}

// Lookup answers what few plans need to know, and what would make every snapshot slow.
type Lookup interface {
	// Launched returns the definition by which a service was started, or nil.
	Launched(key string) *config.Service
	// ChangedByEnvCommand names the variables that a service's env_command has set differently since its start, but for fresh tokens.
	ChangedByEnvCommand(key string) []string
	// HasNewerFiles reports whether a service may have read the dotenv files after an edit that the configuration lacks.
	HasNewerFiles(r *record.Record) bool
	// LeftBehind reports whether a new directory has taken the place of the one that a running service works in.
	LeftBehind(s *config.Service, r *record.Record) bool
	// Done reports whether the prerequisite with this fingerprint has succeeded.
	Done(fingerprint string) bool
}

// Snapshot is one look at a project: its configuration beside what is going on.
type Snapshot struct {
	Input
	// Services are the configured ones, then those that were removed and still run.
	Services []*Service
	byName   map[string]*Service
}

// Service is one service in a Snapshot.
type Service struct {
	// Configured is its definition in the configuration, and InForce the one that it runs by.
	Configured, InForce *config.Service
	// Record is under another name while a renamed service has not been restarted.
	Record *record.Record
	// Outdated is set if the two definitions differ.
	Outdated *Outdated
	// recalled says that Record stands for a run in an earlier runtime, and is stored nowhere.
	recalled bool
}

// Outdated is a running service that keeps an old definition until it is restarted.
type Outdated struct {
	ServiceID string   `json:"service_id"`
	Name      string   `json:"name"`
	Kind      EditKind `json:"kind"`
	Reason    string   `json:"reason"`
}

// EditKind is what the configuration has done to a service that still runs.
type EditKind string

// The kinds of edit.
const (
	Updated EditKind = "update"
	Renamed EditKind = "rename"
	Removed EditKind = "remove"
	// Stale is no edit of the service: its data is gone, or a task that it needs has run again.
	Stale EditKind = "stale"
)

// Name returns the configured name.
func (s *Service) Name() string { return s.Configured.Name }

// Key returns the key of the service's record.
func (s *Service) Key() string { return s.Record.Target.Key() }

// Removed reports whether the service is no longer in the configuration.
func (s *Service) Removed() bool { return s.Outdated != nil && s.Outdated.Kind == Removed }

// CanStart reports whether the service has a command to start it.
func (s *Service) CanStart() bool { return s.Configured.Lifecycle.Start != nil && !s.Removed() }

// CanStop reports whether there is a way to stop whatever runs of the service.
func (s *Service) CanStop() bool { return !s.Record.HasResource() || s.InForce.Lifecycle.Stop != nil }

// EndsWithRuntime reports whether a down stops the service.
func (s *Service) EndsWithRuntime() bool {
	return s.CanStop() && (s.InForce.StopOnExit || !s.Record.HasResource())
}

// Active reports whether there is anything to stop.
func (s *Service) Active() bool { return s.Record.ActiveOrRestarting() }

// NewSnapshot pairs each service with its record.
func NewSnapshot(in Input) *Snapshot {
	snap := &Snapshot{Input: in, byName: map[string]*Service{}}
	for i := range in.Project.Services {
		configured := &in.Project.Services[i]
		s := &Service{Configured: configured, InForce: configured, Record: snap.Record(record.ServiceTarget(configured.Name))}
		snap.recallSuccess(s)
		if reason := snap.whyOutdated(s); reason != "" {
			snap.markOutdated(s, Updated, reason)
		} else if s.Record.Debugging() {
			s.InForce = cmp.Or(in.Lookup.Launched(s.Key()), configured)
		}
		snap.add(s)
	}

	var unconfigured []*record.Record
	for _, r := range in.Records {
		if r.Target.Kind == record.ServiceKind && r.Active() && snap.byName[r.Target.Name] == nil {
			unconfigured = append(unconfigured, r)
		}
	}
	slices.SortFunc(unconfigured, func(a, b *record.Record) int { return strings.Compare(a.Target.Name, b.Target.Name) })
	for _, r := range unconfigured {
		snap.addUnconfigured(r)
	}
	snap.markStale()
	return snap
}

// AtRest returns the snapshot of a project in which nothing has happened.
func AtRest(project *config.Project) *Snapshot { return NewSnapshot(Input{Project: project}) }

// addUnconfigured places a running service whose name the configuration no longer has.
func (snap *Snapshot) addUnconfigured(r *record.Record) {
	for _, s := range snap.Services {
		if s.Configured.ID == r.ServiceID && !s.Active() {
			s.Record = r
			snap.markOutdated(s, Renamed, "it was started as "+r.Target.Name)
			return
		}
	}
	s := &Service{Configured: &config.Service{ID: r.ServiceID, Name: r.Target.Name, StopOnExit: !r.Rules.Detached}, Record: r}
	snap.markOutdated(s, Removed, "it is no longer in the configuration")
	s.Configured = s.InForce
	snap.add(s)
}

func (snap *Snapshot) add(s *Service) {
	snap.Services = append(snap.Services, s)
	snap.byName[s.Name()] = s
}

func (snap *Snapshot) markOutdated(s *Service, kind EditKind, reason string) {
	s.Outdated = &Outdated{ServiceID: s.Configured.ID, Name: s.Name(), Kind: kind, Reason: reason}
	s.InForce = cmp.Or(snap.Lookup.Launched(s.Key()), s.Configured)
}

// Record returns a target's record, which is new if nothing has happened to it.
func (snap *Snapshot) Record(t record.Target) *record.Record {
	if r := snap.Records[t.Key()]; r != nil {
		return r
	}
	return record.New(t)
}

// Service returns the service with exactly this name, or nil.
func (snap *Snapshot) Service(name string) *Service { return snap.byName[name] }

// Named returns those of the named services that the snapshot has.
func (snap *Snapshot) Named(names []string) []*Service {
	var services []*Service
	for _, name := range names {
		if s := snap.byName[name]; s != nil {
			services = append(services, s)
		}
	}
	return services
}

// StartGraph holds the dependencies as configured.
func (snap *Snapshot) StartGraph() *translate.Graph {
	return snap.graph(func(s *Service) []config.Dependency { return s.Configured.DependsOn })
}

// StopGraph holds the dependencies that the running services were started with.
func (snap *Snapshot) StopGraph() *translate.Graph {
	return snap.graph(func(s *Service) []config.Dependency { return s.InForce.DependsOn })
}

func (snap *Snapshot) graph(dependencies func(*Service) []config.Dependency) *translate.Graph {
	return translate.NewGraph(lists.Map(snap.Services, func(s *Service) *config.Service {
		return &config.Service{Name: s.Name(), DependsOn: dependencies(s)}
	}))
}

// Exit returns the end of the runtime that an availability rule is about to bring about, or nil.
func (snap *Snapshot) Exit() *record.Exit {
	for _, s := range snap.Services {
		if exit := s.Record.Exit(); exit != nil {
			return exit
		}
	}
	return nil
}

// Names returns the names of some services.
func Names(services []*Service) []string { return lists.Map(services, (*Service).Name) }

// Filter returns the services for which keep holds.
func Filter(services []*Service, keep func(*Service) bool) []*Service {
	return slices.DeleteFunc(slices.Clone(services), func(s *Service) bool { return !keep(s) })
}

// set is for asking often whether a service is among some.
type set map[*Service]bool

func setOf(lists ...[]*Service) set {
	members := set{}
	for _, s := range slices.Concat(lists...) {
		members[s] = true
	}
	return members
}

func (members set) has(s *Service) bool   { return members[s] }
func (members set) lacks(s *Service) bool { return !members[s] }
