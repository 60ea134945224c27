package plan

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/fault"
	"kranz/units/record"
)

const planYAML = `
project: shop
services:
  web: {command: x, depends_on: [api], tags: [Front]}
  api:
    command: x
    depends_on: [migrate, cache]
    tags: [back]
    actions:
      seed: {command: x}
      wipe: {command: x, confirm: true}
  migrate: {command: x, depends_on: [db]}
  db:
    command: x
    tags: [back]
    actions:
      seed: {command: x}
      shell: {command: x, interactive: true}
  cache: {command: x}
  debug: {command: x, disabled: true, tags: [api]}
`

const otherKindsYAML = `
project: shop
services:
  docs: {command: x, ports: [auto], on_demand: {port: 4000}}
  site: {command: x, disabled: true, depends_on: [docs], actions: {test: {command: x, depends_on: [prod]}}}
  vm: {supervision: detached, disabled: true, lifecycle: {status: {type: command, command: x}}}
  prod:
    command: x
    disabled: true
    before_start: [{action: wipe}]
    actions:
      wipe: {command: x, confirm: true}
`

// recordIn returns a record in a state that a test names, as NAME:STATE. A bare NAME is ready.
func recordIn(state string, d record.Definition) *record.Record {
	r := &record.Record{Definition: d, Run: &record.Run{Number: 1}}
	switch state {
	case "", "outdated", "starting":
		r.State = record.Running
	case "stopping":
		r.State = record.Stopping
	case "done", "done-old", "done-other-env":
		r.State = record.Exited
	case "stopped":
		r.State = record.Stopped
	default: // between the halves of the restart of that name
		r.State = record.Stopped
		r.RestartOperation = state
	}
	r.Run.Live = r.State == record.Running || r.State == record.Stopping
	r.Ready = r.State == record.Running && state != "starting"
	if d.Rules.Detached {
		r.Resource = record.ResourceConfirmed
	}
	if state == "outdated" || state == "done-old" {
		r.Fingerprint = "old"
		r.OwnDigest = "old"
	}
	if state == "done-other-env" {
		r.Fingerprint = "old"
	}
	return r
}

// nothingStored is the Lookup of a runtime that has run no prerequisite.
type nothingStored struct{}

func (nothingStored) Launched(string) *config.Service                 { return nil }
func (nothingStored) ChangedByEnvCommand(string) []string             { return nil }
func (nothingStored) HasNewerFiles(*record.Record) bool               { return false }
func (nothingStored) Done(string) bool                                { return false }
func (nothingStored) LeftBehind(*config.Service, *record.Record) bool { return false }

// snapshotOf returns a snapshot in which services are as the words of given say.
func snapshotOf(t *testing.T, yaml, given string) *Snapshot {
	t.Helper()
	path := t.TempDir() + "/kranz.yaml"
	project, err := load.Load(load.Options{Paths: []string{path}, Overlay: map[string][]byte{path: []byte(yaml)}})
	if err != nil {
		t.Fatal(err)
	}
	records := map[string]*record.Record{}
	for word := range strings.FieldsSeq(given) {
		name, state, _ := strings.Cut(word, ":")
		var d record.Definition
		if a := project.Action(name); a != nil {
			d.Target = record.ActionTarget(a)
		} else {
			d = record.Define(project.Service(name), "")
		}
		records[d.Target.Key()] = recordIn(state, d)
	}
	return NewSnapshot(Input{Project: project, Records: records, Lookup: nothingStored{}})
}

// requestOf reads a request as it is typed.
func requestOf(line string) Request {
	words := strings.Fields(line)
	r := Request{Verb: Verb(words[0])}
	for _, word := range words[1:] {
		switch {
		case word == "--no-deps":
			r.NoDeps = true
		case word == "--no-restart":
			r.NoRestart = true
		case r.Verb == RunAction:
			r.Action = word
		default:
			r.Selectors = append(r.Selectors, word)
		}
	}
	return r
}

// outline gives the parts of a plan that are not empty, or the code of its error.
func outline(p *Plan, err error) string {
	if f, ok := errors.AsType[*fault.Error](err); ok {
		return f.Code.Name
	}
	var parts []string
	add := func(label string, services []*Service) {
		if len(services) > 0 {
			parts = append(parts, label+" "+strings.Join(Names(services), " "))
		}
	}
	add("stop", p.Stop)
	add("start", p.Start)
	add("idle", p.Idle)
	add("await", p.Await)
	if p.Run != nil {
		parts = append(parts, "run "+p.Action)
	}
	if p.MustWait() {
		parts = append(parts, "not yet")
	}
	if p.RefuseUnconfirmed() != nil {
		parts = append(parts, "confirm")
	}
	return strings.Join(parts, "; ")
}

func TestPlans(t *testing.T) {
	const allUp = "web api migrate:done db cache"
	for yaml, cases := range map[string][]struct{ request, given, want string }{
		planYAML: {
			{"start api", "db", "start api migrate cache; await api"},
			{"start front --no-deps", "", "start web; await web"},
			{"start debug", "", "start debug; await debug"},
			{"start api", allUp, "await api"},
			{"start api", "api migrate:done db", "start cache; await api cache"},
			{"start migrate", allUp, "start migrate; await migrate"},
			{"start db", "db:starting", "await db"},
			{"start db", "db:theirs", "await db"},
			{"start db", "db:stopping", "start db; await db; not yet"},
			{"start nope", "", "selector_not_found"},

			{"up", "", "start web api migrate db cache; await web api migrate db cache"},
			{"up migrate", allUp, "await migrate"},
			{"up migrate", "migrate:done", "start db; await migrate db"},
			{"up migrate", "migrate:done db:starting", "await migrate db"},
			{"up migrate", "migrate:done-old db", "start migrate; await migrate"},
			{"up migrate", "migrate:done db:outdated", "stop db; start db; await migrate db"},
			{"up", "web api migrate:done-other-env db cache", "await web api migrate db cache"},
			{"up db", "web api migrate:done db:outdated", "stop web api db; start web api db cache; await web api db"},
			{"up migrate", "api migrate:done-old db cache", "stop api migrate; start api migrate; await api migrate"},
			{"up", allUp + " debug:outdated", "stop debug; start debug; await web api migrate db cache debug"},
			{"up migrate --no-restart", "migrate:done db:outdated", "await migrate"},

			{"stop db", allUp, "stop web api db"},
			{"stop db --no-deps", allUp, "stop db"},
			{"stop db", "", "stop db"},

			{"restart cache", allUp, "stop web api cache; start web api cache; await web api cache"},
			{"restart db --no-deps", allUp, "stop db; start db; await db"},
			{"restart migrate", "", "stop migrate; start migrate db; await migrate"},
			{"restart db", "db:stopping", "stop db; start db; await db"},

			{"action db/seed", "", "run db/seed"},
			{"action wipe", "", "run api/wipe; confirm"},
			{"action seed", "", "ambiguous_action"},
			{"action web/seed", "", "action_not_found"},
			{"pause db", "", "invalid_operation"},
		},
		otherKindsYAML: {
			{"up", "", "idle docs; await docs"},
			{"start docs", "", "start docs; await docs"},
			{"up site", "", "start docs site; await site"},
			{"start vm", "", "service_unavailable"},
			{"stop vm", "vm", "service_unavailable"},
			{"start prod", "", "start prod; await prod; confirm"},
			{"start prod", "prod", "await prod"},
			{"action test", "", "run site/test; confirm"},
			{"action test", "prod", "run site/test"},
		},
	} {
		for _, tc := range cases {
			if got := outline(snapshotOf(t, yaml, tc.given).Plan(requestOf(tc.request))); got != tc.want {
				t.Errorf("%s, given %q: %q, want %q", tc.request, tc.given, got, tc.want)
			}
		}
	}
}

func TestWavesAndConfirmation(t *testing.T) {
	for _, tc := range []struct {
		request, given, waves string
		confirm               bool
	}{
		{"up", "", "[{1 [db cache]} {2 [migrate]} {3 [api]} {4 [web]}]", false},
		{"start api", "db", "[{1 [db cache]} {2 [migrate]} {3 [api]}]", false},
		{"stop db", "db api cache", "[{1 [api]} {2 [db]}]", true},
		{"stop db", "", "[{1 [db]}]", false},
		{"restart db --no-deps", "db api", "[{1 [db]}]", true},
		{"restart migrate", "", "[{1 [migrate]} {2 [db]}]", false},
	} {
		p, err := snapshotOf(t, planYAML, tc.given).Plan(requestOf(tc.request))
		if err != nil {
			t.Fatal(err)
		}
		if fmt.Sprint(p.Waves) != tc.waves || p.RequiresConfirmation != tc.confirm {
			t.Errorf("%s, given %q: waves %v, confirmation %v", tc.request, tc.given, p.Waves, p.RequiresConfirmation)
		}
	}
}

// The restart has stopped migrate, and was planned to start db too, which that needs.
func TestWhatARestartStartsAgain(t *testing.T) {
	for given, want := range map[string]string{
		"migrate:ours":           "[migrate db]",
		"migrate:ours db":        "[migrate]",
		"migrate:ours db:theirs": "[migrate]",
		"migrate:ours db:done":   "[migrate]",
		"migrate:stopped":        "[db]",
		"migrate:theirs":         "[db]",
		"migrate":                "[db]",
		"":                       "[migrate db]",
	} {
		got := snapshotOf(t, planYAML, given).StartAgain("ours", []string{"migrate"}, []string{"migrate", "db"})
		if fmt.Sprint(Names(got)) != want {
			t.Errorf("given %q: %v, want %s", given, Names(got), want)
		}
	}
}

func TestGates(t *testing.T) {
	for _, tc := range []struct{ starting, given, gates, first string }{
		{"api migrate db cache", "", "migrate cache", "migrate"},
		{"api", "migrate:done db cache", "migrate cache", ""},
		// A migration that has completed waits for nothing, so api waits for what that needs.
		{"api db", "migrate:done cache", "migrate cache db", "db"},
		{"api", "migrate:done db:starting cache", "migrate cache db", ""},
	} {
		snap := snapshotOf(t, planYAML, tc.given)
		api := snap.Launches(snap.Named(strings.Fields(tc.starting)))[0]
		var gates []string
		for _, gate := range api.Gates {
			gates = append(gates, gate.Service)
		}
		if strings.Join(gates, " ") != tc.gates || api.First != tc.first {
			t.Errorf("starting %s, given %q: api's gates are %v, and the first is %q", tc.starting, tc.given, gates, api.First)
		}
	}
}

func TestAnOwnerRunsOneActionAtATime(t *testing.T) {
	snap := snapshotOf(t, planYAML, "api/seed")
	if err := snap.AdmitAction(snap.Project.Action("api/wipe"), true); !fault.Is(err, fault.ActionBusy) {
		t.Errorf("beside its owner's other action: %v", err)
	}
	if err := snap.AdmitAction(snap.Project.Action("db/shell"), false); !fault.Is(err, fault.InteractiveAction) {
		t.Errorf("an interactive action with no terminal: %v", err)
	}
	if err := snap.AdmitAction(snap.Project.Action("db/shell"), true); err != nil {
		t.Errorf("beside another owner's action: %v", err)
	}
}

func TestSelectors(t *testing.T) {
	snap := snapshotOf(t, planYAML, "")
	for want, selectors := range map[string][]string{
		"[api]":                            {"api"}, // a name beats a tag
		"[web api db]":                     {"db", "BACK", "front"},
		"[cache]":                          {snap.Service("cache").Configured.ID},
		"[web api migrate db cache debug]": nil,
	} {
		if chosen, err := snap.Select(selectors); err != nil || fmt.Sprint(Names(chosen)) != want {
			t.Errorf("%v chooses %v (%v), want %s", selectors, Names(chosen), err, want)
		}
	}
	if _, err := snap.Select([]string{"cahce"}); !fault.Is(err, fault.SelectorNotFound) || err.(*fault.Error).Hint.String() != `Did you mean "cache"?` {
		t.Errorf("the error is %+v", err)
	}
	if _, err := snap.One("back"); !fault.Is(err, fault.ServiceNotFound) {
		t.Errorf("a tag passes for one service: %v", err)
	}
}
