package main

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"kranz/translate/config"
	"kranz/units"
	"kranz/units/assess"
	"kranz/units/fault"
)

func TestExitCodes(t *testing.T) {
	for want, errs := range map[int][]error{
		0:  {nil},
		1:  {errors.New("a bug"), fault.New(fault.WaitTimeout, "")},
		2:  {fault.New(fault.NoProject, ""), fault.New(fault.InvalidSource, "")},
		3:  {config.Invalid(config.Diagnostic{}), &config.Error{Code: "invalid_source", Faults: []config.Diagnostic{{}}}},
		4:  {fault.New(fault.RunNotRetained, "")},
		5:  {fault.New(fault.ActionBusy, "")},
		6:  {fault.New(fault.ManagerUnavailable, "")},
		42: {exitStatus(42)},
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
	if code := newApp(nil, full, &stderr).execute(t.Context(), []string{"version", "--json"}); code != 1 || !strings.Contains(stderr.String(), "no space") {
		t.Errorf("exit %d, stderr %q", code, &stderr)
	}
}

func TestAFailedStartGivesItsEvidenceOnce(t *testing.T) {
	db := assess.Link{Service: "db", Summary: "exited with code 1"}
	explain := func(chain ...assess.Link) assess.Explanation {
		return assess.Explanation{Chain: chain, LastLines: []string{"disk\x1b[2J full"}, LastLinesOf: "db#2", Hint: fault.Literal("Fix it.")}
	}
	var stderr bytes.Buffer
	newApp(nil, io.Discard, &stderr).finish(t.Context(), &units.Error{
		Code: fault.TerminalFailure, Message: "db exited with code 1", Hint: fault.Literal("Fix it."),
		Details: &units.Details{Why: []assess.Explanation{explain(db), explain(assess.Link{Service: "api", Summary: "is blocked"}, db)}},
	})
	want := `Kranz: db exited with code 1.
  Last lines of db#2:
  │ disk full
  Fix it.

api is blocked
`
	if stderr.String() != want {
		t.Errorf("got\n%s", &stderr)
	}
}

func TestAFailureHalfwayFollowsTheListInItsEnvelope(t *testing.T) {
	var stdout bytes.Buffer
	a := newApp(nil, &stdout, io.Discard)
	a.json = true
	a.warn("mind")
	code := a.finish(t.Context(), cmp.Or(a.addToList("<a>"), a.addToList(2), error(fault.New(fault.RunNotRetained, "gone"))))
	want := `{"schema_version":1,"data":["<a>",2],"error":{"code":"run_not_retained","message":"gone"},"warnings":["mind"]}` + "\n"
	if code != 4 || stdout.String() != want {
		t.Errorf("exit %d with %s", code, &stdout)
	}
}
