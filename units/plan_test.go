package units

import (
	"fmt"
	"testing"

	"kranz/translate/load"
	"kranz/units/live"
	"kranz/units/state"
)

// sceneOf returns a scene in which the named services run.
func sceneOf(t *testing.T, yaml string, running ...string) *scene {
	t.Helper()
	path := realAsFarAsItExists(t.TempDir()) + "/kranz.yaml"
	project, err := load.Load(load.Options{Paths: []string{path}, Overlay: map[string][]byte{path: []byte(yaml)}})
	if err != nil {
		t.Fatal(err)
	}
	cfg, records := live.NewConfig(project, 1, ""), map[string]*live.Record{}
	for _, name := range running {
		r := &live.Record{Run: &state.Run{Number: 1, Live: true}}
		r.Define(cfg, project.Service(name))
		records[r.Target.Key()] = r
	}
	return newScene(nil, cfg, records)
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
		{Request{Operation: Up}, nil, "[{1 [db cache]} {2 [migrate]} {3 [api]} {4 [web]}]", "[web api migrate db cache]", false},
		{Request{Operation: Start, Selectors: []string{"api"}}, []string{"db"}, "[{1 [db cache]} {2 [migrate]} {3 [api]}]", "[api migrate cache]", false},
		{Request{Operation: Start, Selectors: []string{"front"}, NoDeps: true}, nil, "[{1 [web]}]", "[web]", false},
		{Request{Operation: Stop, Selectors: []string{"db"}}, []string{"db", "api", "cache"}, "[{1 [api]} {2 [db]}]", "[]", true},
		{Request{Operation: Stop, Selectors: []string{"db"}}, nil, "[{1 [db]}]", "[]", false},
		{Request{Operation: Restart, Selectors: []string{"db"}, NoDeps: true}, []string{"db", "api"}, "[{1 [db]}]", "[db]", true},
		{Request{Operation: Restart, Selectors: []string{"migrate"}}, nil, "[{1 [migrate]} {2 [db]}]", "[migrate db]", false},
	} {
		plan, err := sceneOf(t, planYAML, tc.running...).plan(tc.request)
		if err != nil {
			t.Fatal(err)
		}
		if fmt.Sprint(plan.Waves) != tc.waves || fmt.Sprint(namesOf(plan.start)) != tc.start || plan.RequiresConfirmation != tc.confirm {
			t.Errorf("%s %v: waves %v, starts %v, confirmation %v", tc.request.Operation, tc.request.Selectors, plan.Waves, namesOf(plan.start), plan.RequiresConfirmation)
		}
	}
}

func TestSelectors(t *testing.T) {
	sc := sceneOf(t, planYAML)
	for want, selectors := range map[string][]string{
		"[api]":        {"api"}, // a name beats a tag
		"[web api db]": {"db", "BACK", "front"},
		"[cache]":      {sc.byName["cache"].def.ID},
	} {
		if chosen, err := sc.choose(selectors); err != nil || fmt.Sprint(namesOf(chosen)) != want {
			t.Errorf("%v chooses %v (%v), want %s", selectors, namesOf(chosen), err, want)
		}
	}
	if _, err := sc.choose([]string{"cahce"}); !HasCode(err, "selector_not_found") || Explain(err).Hint != `Did you mean "cache"?` {
		t.Errorf("the error is %+v", err)
	}
}
