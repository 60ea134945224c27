package load

import (
	"strings"
	"testing"

	"kranz/translate/config"
)

func TestUsualSlipsGetOneFaultWithItsCure(t *testing.T) {
	for service, want := range map[string]string{
		"{command: x, environment: {A: 1}}":      `Did you mean "env"?`,
		"{command: x, restart: always}":          "It goes under availability.",
		"{command: x, healthcheck: {type: tcp}}": "It goes under readiness or liveness.",
		"{command: x, before_start: [migrate]}":  "write it as {action: …}.",
		"{command: [npm, start]}":                "Write it as one value",
		"npm start":                              "write it as {command: …}.",
		"\n    command:npm start":                `Put a space after "command:".`,
	} {
		refused(t, inMemory("project: p\nservices:\n  a: "+service), config.InvalidConfig, want)
	}
}

func TestCommandThatACommentCutsShortIsReported(t *testing.T) {
	for command, cut := range map[string]bool{
		`echo "issue #1"`:       true,
		`grep ' #' x`:           true,
		`echo "a" # say "a"`:    false,
		`echo it # don't touch`: false,
		`'echo "issue #1"'`:     false,
	} {
		diagnostics := mustLoad(t, inMemory("project: p\nservices:\n  a:\n    command: "+command)).Diagnostics
		if got := len(diagnostics) == 1 && strings.Contains(diagnostics[0].String(), `4:14: command ends at " #"`); got != cut {
			t.Errorf("%s gives %v", command, diagnostics)
		}
	}
}
