package config

import (
	"os/exec"
	"testing"
)

func TestAppendedArgumentsStayWords(t *testing.T) {
	const show, refused = `printf '<%s>'`, "refused"
	const words = "<echo><a b;$x>"
	for _, tc := range []struct{ script, want string }{
		{show, words},
		{show + "\n\n", words},
		{show + " # it's \"$@\"; \n# more", words},
		{show + " a#b '; #' \\; \"x|\"", "<a#b><; #><;><x|>" + words},
		{show + " \\\n  x", "<x>" + words},
		{"cd / && A=b exec " + show + " 2>&1", words},
		{"printf x\n" + show + " $(printf y)", "x<y>" + words},
		{show + ` '$1' \$2`, "<$1><$2>" + words},
		{show + ` "$@" end`, words + "<end>"},
		{`for a in "${@}"; do ` + show + ` "$a"; done`, words},
		{show + ` "$2"`, "<a b;$x>"},
		{show + " \\\n", words},
		{show + " \\", words},
		{`log() { printf "${1}"; { :; }; }; log x; ` + show, "x" + words},
		{"function log {\n printf $1\n}\nlog x\n" + show, "x" + words},
		{`log() (printf $(echo $1)); log x; ` + show, "x" + words},
		{`f() { ` + show + ` "$@"; }; f`, words},
		{`f() { ` + show + ` "$1"; }; f "$2"`, "<a b;$x>"},
		{`f() { echo "$1"; }`, refused},
		{"true;", refused},
		{"true &", refused},
		{"true; A=b", refused},
		{"exec", refused},
		{"(cd /; true)", refused},
		{"{ true; }", refused},
		{"if true; then true; fi", refused},
		{"cat <<END\ntext\nEND", refused},
		{"# nothing", refused},
		{show + " x\\", "<x>" + words},
		{"time " + show + " 2>&1 'open", refused},
		{"cat <<END; " + show + "\ntext\nEND", refused},
		{"cat <<END\nit's\nEND\n" + show, "it's\n" + words},
		{"cat <<END\n$2\nEND", "a b;$x\n"},
		{show + " $((1<<2))", "<4>" + words},
	} {
		a := &Action{Command: Command{Context: Context{Shell: "bash"}, Script: tc.script}}
		inv, err := a.Append(Invocation{Command: a.Command}, []string{"echo", "a b;$x"})
		got := refused
		if err == nil {
			argv := inv.Command.Exec()
			out, _ := exec.Command(argv[0], argv[1:]...).CombinedOutput()
			got = string(out)
		}
		if got != tc.want {
			t.Errorf("%q gives %q, want %q", tc.script, got, tc.want)
		}
	}
}

func TestAShellWithoutPositionalParametersTakesNoArguments(t *testing.T) {
	a := &Action{Command: Command{Context: Context{Shell: "/usr/bin/python3"}, Script: "print(1)"}}
	if _, err := a.Append(Invocation{Command: a.Command}, []string{"x"}); err == nil {
		t.Error("they were accepted")
	}
}

func TestArgumentsNeedTheApprovalOfAnyParameter(t *testing.T) {
	for name, c := range map[string]struct {
		param   Param
		args    []string
		reasons int
	}{
		"a plain parameter":  {Param{Name: "wipe", Flag: "--wipe"}, []string{"--wipe"}, 0},
		"no arguments":       {Param{Name: "wipe", Flag: "--wipe", Confirm: "drops all"}, nil, 0},
		"its flag":           {Param{Name: "wipe", Flag: "--wipe", Confirm: "drops all"}, []string{"--wipe"}, 1},
		"another spelling":   {Param{Name: "wipe", Flag: "--wipe", Confirm: "drops all"}, []string{"-fw"}, 1},
		"one of its options": {Param{Name: "env", Options: []Option{{Value: "dev"}, {Value: "prod", Confirm: "is live"}}}, []string{"prod"}, 1},
	} {
		a := &Action{Params: []Param{c.param}}
		if inv, err := a.Append(Invocation{}, c.args); err != nil || len(inv.Confirm) != c.reasons {
			t.Errorf("%s: got %q, %v", name, inv.Confirm, err)
		}
	}
}
