package edit

import (
	"fmt"
	"testing"
)

func TestCompareNamesTheFieldsThatDiffer(t *testing.T) {
	const before = "{command: x, ports: [1, 2], env: {A: a, B: b}}"
	for after, want := range map[string]string{
		"{env: {B: b, A: a}, ports: [1, 2], command: x}": "{[] [] []}",
		"{command: y}":                                           "{[] [command] [env ports]}",
		"{command: x, ports: [], env: null}":                     "{[] [] [env ports]}",
		"{command: x, ports: [1], env: {A: z, C: c}, tags: [t]}": "{[env.C tags] [env.A ports] [env.B]}",
	} {
		d, err := Compare("kranz.yaml", []byte("services: {api: "+before+"}"), []byte("services: {api: "+after+"}"), "api")
		if got := fmt.Sprint(d); err != nil || got != want {
			t.Errorf("%s: got %s, %v, want %s", after, got, err, want)
		}
	}
}
