package mcp

import (
	"slices"
	"testing"
)

func TestCommandsInHintsBecomeToolCalls(t *testing.T) {
	c := &call{bridge: &bridge{tools: allTools()}}
	for hint, want := range map[string]string{
		"`kranz logs api --run 3` has it, then `kranz start web`.": `logs {"selectors":["api"],"run":3} has it, then start {"selectors":["web"]}.`,
		"`kranz logs 'it'\\''s up' --follow`":                      `logs {"selectors":["it's up"]}`,
		"`kranz ports 8080`":                                       `port_inspect {"ports":[8080]}`,
		"`kranz actions cancel db/seed`":                           `action_cancel {"action":"db/seed"}`,
		"`kranz actions` lists them":                               `action_list {} lists them`,
		"`kranz actions info OWNER/ACTION` has them":               "action_info has them",
		"`kranz wait` waits longer":                                "wait waits longer",
		"`kranz services update` replaces it":                      "service_update replaces it",
		"`kranz down --force` clears it":                           "`kranz down --force` clears it",
		"`kranz  ` and `sudo loginctl`":                            "`kranz  ` and `sudo loginctl`",
	} {
		if got := c.reword(hint); got != want {
			t.Errorf("%s became %s, want %s", hint, got, want)
		}
	}
}

func TestHintsKeepTheRuntimeAndNameOnlyToolsOnOffer(t *testing.T) {
	readOnly := slices.DeleteFunc(allTools(), func(t tool) bool { return t.effect != reads })
	c := &call{bridge: &bridge{tools: readOnly}, runtime: "shop"}
	const want = "why {\"runtime\":\"shop\"}, runtimes {}, `kranz start api`"
	if got := c.reword("`kranz why`, `kranz ps`, `kranz start api`"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
