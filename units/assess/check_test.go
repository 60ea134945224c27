package assess

import (
	"strings"
	"testing"

	"kranz/units/fault"
)

func TestCheckService(t *testing.T) {
	why := func(chain ...string) Explanation {
		e := Explanation{LastLines: []string{"bye"}, Hint: fault.Literal("See why.")}
		for _, name := range chain {
			e.Chain = append(e.Chain, Link{Service: name})
		}
		return e
	}
	for _, c := range []struct {
		name    string
		api, db story
		facts   CheckFacts

		verdict         Verdict
		problem, hint   string
		unready, quoted bool
	}{
		{name: "ready", api: ready, db: ready, verdict: Clean},
		{
			name: "a fresh probe fails", api: ready, db: ready, facts: CheckFacts{ProbeFailure: "timeout"},
			verdict: Broken, problem: "does not answer now: timeout", hint: "`kranz logs api` has its output.",
		},
		{
			name: "cut short", api: ready, db: ready, facts: CheckFacts{Reloading: true},
			verdict: Unconfirmed, problem: "may still be reloading", hint: "`kranz check api` asks again.", unready: true,
		},
		{
			name: "crashed", api: crashed, db: ready, facts: CheckFacts{Explanation: why("api"), Checked: []string{"api"}},
			verdict: Broken, problem: "exited with code 1", hint: "See why.", unready: true, quoted: true,
		},
		{
			name: "its root cause is checked too", api: ready, db: crashed, facts: CheckFacts{Explanation: why("api", "db"), Checked: []string{"api", "db"}},
			verdict: Clean, problem: "is running, but needs db, which is failed", hint: "See why.",
		},
		{
			name: "its root cause is not", api: ready, db: crashed, facts: CheckFacts{Explanation: why("api", "db"), Checked: []string{"api"}},
			verdict: Clean, problem: "is running, but needs db, which is failed", hint: "See why.", quoted: true,
		},
	} {
		snap := stack("", c.api, c.db)
		api := snap.Service("api")
		got := CheckService(api, Service(snap, api, Observed{}, epoch), c.facts)
		if got.Verdict != c.verdict || got.Problem != c.problem || got.Hint.String() != c.hint {
			t.Errorf("%s: got %s, %q, %q", c.name, got.Verdict, got.Problem, got.Hint)
		}
		if got.Unready != c.unready || (got.LastLines != nil) != c.quoted {
			t.Errorf("%s: unready is %v, and the last lines are %q", c.name, got.Unready, got.LastLines)
		}
	}
}

func TestAMendThatWasNotLoadedAsksForARestart(t *testing.T) {
	const broken = "start ready +5s edit:a print err:syntax:a dead "
	const restart = "The error may be mended, but api has not reloaded since a changed: `kranz restart api`."
	for _, c := range []struct {
		api          story
		events, want string
	}{
		{closed, broken + "edit:a dead", restart},
		{closed, broken + "edit:a edit:README dead", restart},
		{booting, "start err:syntax:a edit:a", restart},
		{closed, broken + "edit:README dead", "As usual."},
	} {
		snap := stack("", c.api, ready)
		api := snap.Service("api")
		a := Service(snap, api, Observed{Evidence: play(t, c.events)}, epoch)
		if got := a.WithEdit(api, fault.Literal("As usual.")).String(); got != c.want {
			t.Errorf("after %s: got %q", c.events, got)
		}
	}
}

func TestEachServiceIsToldOfItsOwnEdit(t *testing.T) {
	checked := Checked{Services: []CheckedService{
		{Service: "api", Verdict: NotReloaded, Unloaded: "api/jobs.py"},
		{Service: "web", Verdict: NotReloaded, Unloaded: "web/main.js"},
		{Service: "worker", Verdict: NotReloaded, Unloaded: "api/jobs.py"},
	}}
	var got []string
	for _, line := range checked.Text(epoch) {
		got = append(got, line.Phrases[0].Text)
	}
	if strings.Join(got, " ") != "Not reloaded since api/jobs.py changed: api, worker. Not reloaded since web/main.js changed: web." {
		t.Errorf("got %q", got)
	}
}

func TestCountsInCheck(t *testing.T) {
	for _, c := range []struct {
		name      string
		api       story
		selectors []string
		want      bool
	}{
		{"running", ready, nil, true},
		{"failed", crashed, nil, true},
		{"stopped", stopped, nil, false},
		{"stopped and named", stopped, []string{"api"}, true},
		{"stopped, with a tag that is asked about", stopped, []string{"web"}, true},
	} {
		snap := stack("", c.api, ready)
		if got := CountsInCheck(snap.Service("api"), false, c.selectors); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
