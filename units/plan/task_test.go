package plan

import (
	"testing"

	"kranz/units/record"
)

func TestWhyATaskIsDue(t *testing.T) {
	type digests = map[string]string
	basis := func(definition string, inputs, data digests) record.Basis {
		return record.Basis{Definition: definition, Inputs: inputs, Data: data}
	}
	then := basis("a", digests{"lock": "1"}, digests{"db": "1"})
	for want, facts := range map[string]TaskFacts{
		"":                           {Then: then, Now: basis("a", digests{"lock": "1"}, nil)},
		"its definition has changed": {Then: then, Now: basis("b", then.Inputs, then.Data)},
		"lock has changed":           {Then: then, Now: basis("a", digests{"lock": "2"}, then.Data)},
		"lock, new have changed":     {Then: then, Now: basis("a", digests{"new": "1"}, then.Data)},
		"the data of db is new":      {Then: then, Now: basis("a", then.Inputs, digests{"db": ""})},
		"the data of cache is new":   {Then: then, Now: basis("a", then.Inputs, digests{"db": "1", "cache": ""})},
		"its output dist is missing": {Then: then, Now: then, Missing: []string{"dist"}},
	} {
		if got := facts.WhyDue(); got != want {
			t.Errorf("%+v: %q, want %q", facts, got, want)
		}
	}
}
