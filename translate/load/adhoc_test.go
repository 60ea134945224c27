package load

import (
	"os/exec"
	"testing"
)

func TestShellTextFillsInOnlyThePortsOfSeveralWords(t *testing.T) {
	words := []string{"printf", "%s|", "", "a b", `it's "$HOME" \`, "`id` $(id) $$ ${X:-y}", "*", "~", "-p$PORT", "${KRANZ_PORT_DB}x", "$PORTAL"}
	shell := exec.Command("bash", "-c", ShellText(words))
	shell.Env = append(shell.Environ(), "PORT=80", "KRANZ_PORT_DB=5432", "PORTAL=no")
	out, err := shell.Output()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the words", string(out), `|a b|it's "$HOME" \|`+"`id` $(id) $$ ${X:-y}|*|~|-p80|5432x|$PORTAL|")
}
