package config

import (
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func deploy() *Action {
	return &Action{Owner: "ops", Name: "deploy", Run: []string{"deploy"}, Params: []Param{
		{Name: "target", Type: SelectParam, Default: json.RawMessage(`"dev"`), Required: true, Arg: "--to=", Options: []Option{
			{Value: "dev"}, {Value: "prod", Confirm: "It is live"}, {Value: "2"}, {Value: "undo", Run: []string{"rollback"}},
		}},
		{Name: "force", Type: CheckboxParam, Flag: "-f", Confirm: "It skips checks"},
		{Name: "only", Type: CheckboxParam, Arg: "--only", Options: []Option{{Value: "a"}, {Value: "b"}, {Value: "all", Flag: "-A", Args: []string{"x"}}}},
		{Name: "count", Type: NumberParam, Min: new(1), Max: new(9), Arg: "-n"},
		{Name: "note", Type: TextParam, MaxLength: new(12), Pattern: "^[^!]*$", Positional: true},
		{Name: "token", Type: TextParam, Env: "T"},
	}}
}

func render(a *Action, pairs, omit []string) (Invocation, error) {
	arguments, err := a.ParseArguments(pairs, omit)
	if err != nil {
		return Invocation{}, err
	}
	return a.Render(arguments)
}

func TestRenderAppendsToRun(t *testing.T) {
	for _, c := range []struct {
		pairs            []string
		preview, confirm string
	}{
		{nil, "deploy --to=dev", ""},
		{[]string{"force=false", "only="}, "deploy --to=dev", ""},
		{[]string{"force=yes", "target=prod"}, "deploy --to=prod -f", "It is live; It skips checks"},
		{[]string{"only=all", "only=b", "only=a", "only=a"}, "deploy --to=dev --only a --only b -A x", ""},
		{[]string{"note=a=$(b); 'c'", "count=3"}, `deploy --to=dev -n 3 'a=$(b); '\''c'\'''`, ""},
		{[]string{"target=undo", "count=1"}, "rollback -n 1", ""},
	} {
		got, err := render(deploy(), c.pairs, nil)
		if err != nil || got.Preview != c.preview || got.Command.Display() != c.preview || strings.Join(got.Confirm, "; ") != c.confirm {
			t.Errorf("%q gives %s, %q, %v", c.pairs, got.Preview, got.Confirm, err)
		}
	}
}

func TestRenderFillsPlaceholders(t *testing.T) {
	a := deploy()
	a.Run, a.Argv = nil, []string{"x", "{{only}}", "{{ force }}", "{{note}}/build", "to-{{target}}", "{{.Names}}{{end}}"}
	for pairs, want := range map[string]string{
		"force=true":                     "x -f to-dev '{{.Names}}{{end}}'",
		"only=a only=b note={{target}}$": "x --only a --only b '{{target}}$/build' to-dev '{{.Names}}{{end}}'",
	} {
		if got, err := render(a, strings.Fields(pairs), nil); err != nil || got.Preview != want {
			t.Errorf("%s gives %s, %v", pairs, got.Preview, err)
		}
	}
}

func TestRenderMasksSecretsOnlyWhereTheyAreShown(t *testing.T) {
	a := deploy()
	a.Params[4].Name = "password"
	got, err := render(a, []string{"token=$t", "password=pw"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if want := "T='[redacted]' deploy --to=dev '[redacted]'"; got.Preview != want {
		t.Errorf("the preview is %s", got.Preview)
	}
	if string(got.Values["token"]) != `"[redacted]"` || string(got.Values["target"]) != `"dev"` {
		t.Errorf("the values are %s", got.Values)
	}
	if !slices.Equal(got.Env, []Var{{"T", "$t"}}) || !slices.Contains(got.Command.Exec(), "pw") {
		t.Errorf("it runs %q with %v", got.Command.Exec(), got.Env)
	}
}

func TestBadArgumentsSayWhatIsAllowed(t *testing.T) {
	check := func(err error, want string) {
		t.Helper()
		if _, ok := errors.AsType[*ArgumentError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for pairs, want := range map[string]string{
		"targt=dev":          `no parameter "targt"; it takes target, force, only, count, note, token. Did you mean "target"?`,
		"target=x":           `parameter "target" must be one of dev, prod, 2, undo`,
		"force":              "needs a value, as in force=VALUE",
		"force=maybe":        "true or false",
		"only=a only=z":      "any of a, b, all",
		"count=10":           "a whole number from 1 to 9",
		"count=1 count=2":    "takes one value, not 2",
		"note=no!":           "text of at most 12 characters that matches ^[^!]*$",
		"note=ééééééééééééé": "at most 12",
		"note=a\x00":         "NUL",
		"token=x":            "both given and left out",
	} {
		_, err := render(deploy(), strings.Fields(pairs), []string{"token"})
		check(err, want)
	}
	for text, want := range map[string]string{
		`{"target":null}`: "is required", `{"count":1.5}`: "whole number", `{"note":1}`: "must be text", `{"only":"a"}`: "a list", `{"z":1}`: `no parameter "z"`,
	} {
		var arguments Arguments
		if err := json.Unmarshal([]byte(text), &arguments); err != nil {
			t.Fatal(err)
		}
		_, err := deploy().Render(arguments)
		check(err, want)
	}
}

func TestNumericOptionMayBeGivenAsANumber(t *testing.T) {
	if got, err := deploy().Render(Arguments{"target": json.RawMessage("2")}); err != nil || got.Preview != "deploy --to=2" {
		t.Errorf("got %s, %v", got.Preview, err)
	}
}

func TestQuotedWordsSurviveAShell(t *testing.T) {
	words := []string{"", "a b", "it's", "$HOME", "~", "*", "é\n", `\"`, "#", "a=b"}
	out, err := exec.Command("sh", "-c", `printf '%s\0' `+QuoteWords(words)).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("got %q, %v", out, err)
	}
}
