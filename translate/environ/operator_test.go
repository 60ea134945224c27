package environ

import (
	"os/exec"
	"strings"
	"testing"
)

func TestStringOperatorsAgreeWithBash(t *testing.T) {
	env := []string{"LC_ALL=C.UTF-8", "V=éa.b/Cd.b/e.git", "UP=ÉA", "B=b", "N=2", "EMPTY=", "SYNTAX=}$B${"}
	references := strings.Split(`${V^}|${V^^}|${UP,}|${UP,,}|${#V}|${#NO}|${EMPTY^}|${V:1}|${V:1:3}|${V: -3}|${V:2:-2}|${V:99}|${V:${N}:$N}|`+
		`${V#*.}|${V##*.}|${V%.*}|${V%%.*}|${V%.git}|${V#x}|${V#?[a-c]}|${V%[!x]}|${V##*/}|${V%\*}|${V#*${B}}|${V#}|${V%%*}|`+
		`${V/b/x}|${V//b/x}|${V//b}|${V//\//-}|${V/#éa/x}|${V/#b/x}|${V/%git/x}|${V/%b/x}|${V/b/${B^}}|${V/b/x/y}|`+
		`${NO:-${B^^}}|${NO:-${SYNTAX^^}}|${NO%x}`, "|")
	bash := exec.Command("/bin/bash", "-c", `printf '%s\n' "`+strings.Join(references, `" "`)+`"`)
	bash.Env = env
	out, err := bash.Output()
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range strings.Split(strings.TrimSuffix(string(out), "\n"), "\n") {
		if got, _, err := Expand(references[i], Inherit(env).Lookup); got != want || err != nil {
			t.Errorf("%s gives %q, %v, want %q", references[i], got, err, want)
		}
	}
}
