package main

import (
	"testing"

	"kranz/units"
	"kranz/units/fault"
)

func TestParseRun(t *testing.T) {
	if target, number, err := parseRun("c#/build#12"); target != "c#/build" || number != 12 || err != nil {
		t.Errorf("got %q, %d, %v", target, number, err)
	}
	for _, identity := range []string{"api", "3", "#3", "api#", "api#0", "api#-1", "api#x"} {
		if _, _, err := parseRun(identity); !units.HasCode(err, fault.InvalidRunIdentity) {
			t.Errorf("%q gives %v", identity, err)
		}
	}
}
