package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"kranz/translate/config"
	"kranz/units"
)

func TestExitCodes(t *testing.T) {
	for want, errs := range map[int][]error{
		0:               {nil},
		exitFailure:     {errors.New("a bug"), units.Errorf("wait_timeout", "")},
		exitUsage:       {units.Errorf("no_project", ""), units.Errorf("invalid_source", "")},
		exitConfig:      {config.Invalid(config.Diagnostic{}), &config.Error{Code: "invalid_source", Faults: []config.Diagnostic{{}}}},
		exitNotFound:    {units.Errorf("run_not_retained", "")},
		exitConflict:    {units.Errorf("action_busy", "")},
		exitUnavailable: {units.Errorf("manager_unavailable", "")},
		42:              {exitStatus(42)},
	} {
		for _, err := range errs {
			if got := newApp(nil, io.Discard, io.Discard).finish(t.Context(), err); got != want {
				t.Errorf("%#v exits %d, want %d", err, got, want)
			}
		}
	}
}

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = full.Close() })
	var stderr bytes.Buffer
	if code := newApp(nil, full, &stderr).execute(t.Context(), []string{"version", "--json"}); code != exitFailure || !strings.Contains(stderr.String(), "no space") {
		t.Errorf("exit %d, stderr %q", code, &stderr)
	}
}

func TestAFailedStartGivesItsEvidenceOnce(t *testing.T) {
	db := units.Link{Service: "db", Summary: "exited with code 1"}
	explain := func(chain ...units.Link) units.Explanation {
		return units.Explanation{Chain: chain, LastLines: []string{"disk\x1b[2J full"}, LastLinesOf: "db#2", Hint: "Fix it."}
	}
	var stderr bytes.Buffer
	newApp(nil, io.Discard, &stderr).finish(t.Context(), units.Errorf("terminal_failure", "db exited with code 1").WithHint("Fix it.").
		With(units.Details{Why: []units.Explanation{explain(db), explain(units.Link{Service: "api", Summary: "is blocked"}, db)}}))
	want := `Kranz: db exited with code 1.
  Last lines of db#2:
  │ disk full
  Fix it.

api is blocked
└─ db exited with code 1
`
	if stderr.String() != want {
		t.Errorf("got\n%s", &stderr)
	}
}
