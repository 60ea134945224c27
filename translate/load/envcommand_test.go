package load

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestEnvCommandOfTheDefaultsIsOneCommandForAll(t *testing.T) {
	p := mustLoad(t, tree{"kranz.yaml": `
project: x
defaults: {env_command: ./env}
services:
  a: {command: x, dir: a, shell: zsh, ports: [8000]}
  b: {command: x, env: {A: "$LATER ${LATER:?}"}}
  own: {command: x, dir: own, env_command: ./own}
  none: {command: x, env_command: ""}
  db: {command: x $KRANZ_DATA}
`}.write(t))
	equal(t, "diagnostics", p.Diagnostics, nil)
	shared := p.Service("a").Context.Environment.Commands()
	equal(t, "b's", p.Service("b").Context.Environment.Commands(), shared)
	equal(t, "that of a service with data", p.Service("db").Context.Environment.Commands(), shared)
	equal(t, "the project's", p.Context.Environment.Commands(), shared)
	equal(t, "its place", []string{shared[0].Dir, shared[0].Shell}, []string{p.Directory, "bash"})
	own := p.Service("own").Context.Environment.Commands()
	equal(t, "a service's own", []any{len(own), own[0].Dir}, []any{1, filepath.Join(p.Directory, "own")})
	equal(t, "none", p.Service("none").Context.Environment.Commands(), nil)
}

func TestAFieldThatCannotSeeEnvCommandSaysSo(t *testing.T) {
	p := mustLoad(t, tree{"kranz.yaml": "project: x\nservices:\n  a: {command: x, env_command: ./env, description: $LATER}\n"}.write(t))
	if len(p.Diagnostics) != 1 || !strings.Contains(p.Diagnostics[0].Hint, "env_command") {
		t.Errorf("got %v", p.Diagnostics)
	}
}
