package foreign_test

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kranz/translate/environ"
	"kranz/translate/foreign"
)

// runShell returns what a script prints, with the shell's process id as PID.
func runShell(script string, env ...string) (string, error) {
	shell := exec.Command("/bin/bash", "-c", script)
	shell.Env = env
	out, err := shell.Output()
	if err != nil {
		return "", err
	}
	return strings.ReplaceAll(string(out), strconv.Itoa(shell.Process.Pid), "PID"), nil
}

func TestScriptMeansWhatTheShellTextDoes(t *testing.T) {
	bare := rapid.SampledFrom([]string{"$$", "$$x", "$$_", "$x", "${x}", `\$`, "x", "-"})
	run := rapid.Custom(func(t *rapid.T) string {
		quote := rapid.SampledFrom([]string{"", `"`, "'"}).Draw(t, "quote")
		return quote + strings.Join(rapid.SliceOfN(bare, 1, 4).Draw(t, "pieces"), "") + quote
	})
	rapid.Check(t, func(t *rapid.T) {
		text := "echo " + strings.Join(rapid.SliceOfN(run, 1, 3).Draw(t, "runs"), "")
		want, err := runShell(text, "x=value")
		if err != nil {
			t.Fatal(err)
		}
		loaded := environ.Script(foreign.Script(text))
		if got, err := runShell(loaded, "x=value"); err != nil || got != want {
			t.Fatalf("%s became %s: got %q, %v, want %q", text, loaded, got, err, want)
		}
	})
}

func TestComposeCommandsRun(t *testing.T) {
	for _, c := range []struct{ root, process, want string }{
		{"", `command: 'for i in 1; do echo $$i $${i} ${WHO}; done'`, "1 1 me\n"},
		{"", `command: echo 'end$$' $$$$`, "end$ PID\n"},
		{"", `entrypoint: [printf, "%s|", "a b", "${WHO}", "$$WHO", '"$(id)', ""]`, `a b|me|$WHO|"$(id)||`},
		{"disable_env_expansion: true", `command: echo $$ $$x $WHO`, "PID PIDx me\n"},
		{"shell: {shell_command: /bin/bash, shell_argument: -fc}", `command: 'x="$WHO"; echo /* "$$x"'`, "/* me\n"},
		{"vars: {N: 2}", `command: 'echo {{.N}} {{or .M "none"}} {{if eq .N 2}}two{{end}}'`, "2 none two\n"},
		{"vars: {N: 2}", "command: echo {{.N}}\n    is_template_disabled: true", "{{.N}}\n"},
	} {
		p := mustLoad(t, compose, files{compose: c.root + "\nprocesses:\n  a:\n    " + c.process})
		got, err := runShell(p.Services[0].Lifecycle.Start.Script, "WHO=me", "PATH=/usr/bin:/bin")
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v, want %q", c.process, got, err, c.want)
		}
	}
}
