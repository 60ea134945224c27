package command

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"kranz/translate/config"
)

func TestWhatAnEnvCommandSets(t *testing.T) {
	for _, tc := range []struct{ script, want string }{
		{`true`, `[]`},
		{`printf '\357\273\277export A="x y"\r\n# note\r\nB=$A$GIVEN\r\n'`, `[{"A" "x y"} {"B" "x ygiven"}]`},
		{`cd /; A=$(printf 'a\n$b\377') env -0`, `[{"A" "a\n$b\xff"}]`},
		{`GIVEN=changed env -0; echo`, `[{"GIVEN" "changed"}]`},
		{`echo Loading; env -0`, "send messages to stderr"},
		{`echo A=1; echo 'my secret!'`, "line 2 of its output: expected NAME=VALUE, with letters, digits and _ in the name; it must print a dotenv file or end in `env -0`, as in `direnv exec . env -0`"},
		{`printf 'A=%0140000d\0' 0`, "longer than 128 KiB"},
		{`head -c 5000000 /dev/zero`, "more than 4 MiB"},
		{`echo A=1; printf '\033[31mno\033[0m\n\n  way\n' >&2; exit 4`, "exit status 4: no way"},
		{`echo A_TOKEN=hunter2hunter2 | tee /dev/stderr; exit 1`, "exit status 1: A_TOKEN=[redacted]"},
	} {
		c := &config.EnvCommand{Script: tc.script, Shell: "bash", Dir: t.TempDir()}
		vars, err := runEnvCommand(t.Context(), c, []string{"PATH=" + os.Getenv("PATH"), "GIVEN=given"}, nil)
		got := fmt.Sprintf("%q", vars)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tc.want) || err == nil && got != tc.want {
			t.Errorf("%s gives %.200s, want %s", tc.script, got, tc.want)
		}
	}
}
