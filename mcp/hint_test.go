package mcp

import (
	"slices"
	"testing"

	"kranz/units/fault"
)

func TestStepsBecomeToolCalls(t *testing.T) {
	c := &call{bridge: &bridge{tools: allTools(false)}}
	for want, step := range map[string]fault.Step{
		`logs {"selectors":["api"],"run":3}`:                                   {Command: fault.Logs, Targets: []string{"api"}, Run: 3},
		`logs {"selectors":["it's up"]}`:                                       {Command: fault.Logs, Targets: []string{"it's up"}, Follow: true},
		`port_inspect {"ports":[8080]}`:                                        {Command: fault.Ports, Port: 8080},
		`action_cancel {"action":"db/seed"}`:                                   fault.Try(fault.ActionCancel, "db/seed"),
		`stop {"selectors":["db"],"expect":["db"],"include_dependents":false}`: fault.Try(fault.Stop, "db"),
		`action_list {}`:                                                       fault.Try(fault.Actions),
		"action_info":                                                          fault.Try(fault.ActionInfo),
		"wait":                                                                 fault.Try(fault.Wait),
		"service_update":                                                       fault.Try(fault.ServiceUpdate),
	} {
		if got := c.wordStep(step); got != want {
			t.Errorf("%v became %s, want %s", step, got, want)
		}
	}
}

func TestHintsKeepTheRuntimeAndNameOnlyToolsOnOffer(t *testing.T) {
	readOnly := slices.DeleteFunc(allTools(false), func(t tool) bool { return t.effect != reads })
	c := &call{bridge: &bridge{tools: readOnly}, runtime: "shop"}
	const want = "why {\"runtime\":\"shop\"}, runtimes {}, `kranz start api`"
	if got := c.word(fault.Textf("%v, %v, %v", fault.Try(fault.Why), fault.Try(fault.Runtimes), fault.Try(fault.Start, "api"))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
