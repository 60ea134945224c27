package plan

import (
	"fmt"
	"testing"

	"kranz/translate/load"
	"kranz/units/fault"
	"kranz/units/record"
)

// snapshotOf returns a snapshot in which the named services run.
func snapshotOf(t *testing.T, yaml string, running ...string) *Snapshot {
	t.Helper()
	path := t.TempDir() + "/kranz.yaml"
	project, err := load.Load(load.Options{Paths: []string{path}, Overlay: map[string][]byte{path: []byte(yaml)}})
	if err != nil {
		t.Fatal(err)
	}
	records := map[string]*record.Record{}
	for _, name := range running {
		r := &record.Record{Definition: record.Define(project.Service(name), ""), State: record.Running, Run: &record.Run{Number: 1, Live: true}}
		records[r.Target.Key()] = r
	}
	return NewSnapshot(Input{Project: project, Records: records})
}

const planYAML = `
project: shop
services:
  web: {command: x, depends_on: [api], tags: [Front]}
  api: {command: x, depends_on: [migrate, cache], tags: [back]}
  migrate: {command: x, depends_on: [db]}
  db: {command: x, tags: [back]}
  cache: {command: x}
  debug: {command: x, disabled: true, tags: [api]}
`

func TestPlans(t *testing.T) {
	for _, tc := range []struct {
		request Request
		running []string
		waves   string
		start   string
		confirm bool
	}{
		{Request{Verb: Up}, nil, "[{1 [db cache]} {2 [migrate]} {3 [api]} {4 [web]}]", "[web api migrate db cache]", false},
		{Request{Verb: Start, Selectors: []string{"api"}}, []string{"db"}, "[{1 [db cache]} {2 [migrate]} {3 [api]}]", "[api migrate cache]", false},
		{Request{Verb: Start, Selectors: []string{"front"}, NoDeps: true}, nil, "[{1 [web]}]", "[web]", false},
		{Request{Verb: Stop, Selectors: []string{"db"}}, []string{"db", "api", "cache"}, "[{1 [api]} {2 [db]}]", "[]", true},
		{Request{Verb: Stop, Selectors: []string{"db"}}, nil, "[{1 [db]}]", "[]", false},
		{Request{Verb: Restart, Selectors: []string{"db"}, NoDeps: true}, []string{"db", "api"}, "[{1 [db]}]", "[db]", true},
		{Request{Verb: Restart, Selectors: []string{"migrate"}}, nil, "[{1 [migrate]} {2 [db]}]", "[migrate db]", false},
	} {
		plan, err := snapshotOf(t, planYAML, tc.running...).Plan(tc.request)
		if err != nil {
			t.Fatal(err)
		}
		if fmt.Sprint(plan.Waves) != tc.waves || fmt.Sprint(Names(plan.Start)) != tc.start || plan.RequiresConfirmation != tc.confirm {
			t.Errorf("%s %v: waves %v, starts %v, confirmation %v", tc.request.Verb, tc.request.Selectors, plan.Waves, Names(plan.Start), plan.RequiresConfirmation)
		}
	}
}

func TestSelectors(t *testing.T) {
	snap := snapshotOf(t, planYAML)
	for want, selectors := range map[string][]string{
		"[api]":        {"api"}, // a name beats a tag
		"[web api db]": {"db", "BACK", "front"},
		"[cache]":      {snap.Service("cache").Configured.ID},
	} {
		if chosen, err := snap.Select(selectors); err != nil || fmt.Sprint(Names(chosen)) != want {
			t.Errorf("%v chooses %v (%v), want %s", selectors, Names(chosen), err, want)
		}
	}
	if _, err := snap.Select([]string{"cahce"}); !fault.Is(err, fault.SelectorNotFound) || err.(*fault.Error).Hint.String() != `Did you mean "cache"?` {
		t.Errorf("the error is %+v", err)
	}
}
