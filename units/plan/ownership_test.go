package plan

import (
	"strings"
	"testing"

	"kranz/units/record"
)

func TestWhatSomebodyElseBeganIsTheirs(t *testing.T) {
	const gone = 9
	agent := func(label string, pid int) record.Author {
		return record.Author{Surface: record.MCP, Label: label, AgentPID: pid}
	}
	var (
		me     = agent("claude", 1)
		user   = record.Author{Surface: record.CLI}
		nobody = record.Author{}
	)
	for _, c := range []struct {
		given, request string
		// author has started what runs, and stopped what is stopped.
		author, asker record.Author
		replaces      bool
		want          string
	}{
		{"cache", "stop cache", me, me, false, ""},
		{"cache", "stop cache", user, me, false, "cache was started by the user (cli)"},
		{"cache", "stop cache", nobody, me, false, "cache was started by the runtime"},
		{"cache", "stop cache", agent("claude", 2), me, false, "cache was started by another agent (claude)"},
		{"cache", "stop cache", agent("claude", gone), me, false, ""},
		{"cache", "stop cache", agent("codex", gone), me, false, "cache was started by another agent (codex)"},
		{"cache", "stop cache", me, user, false, ""},
		{"api web", "stop api", user, me, false, "web was started by the user (cli); api was started by the user (cli)"},
		{"cache:stopped", "stop cache", user, me, false, ""},
		{"cache", "restart cache", user, me, false, ""},
		{"debug", "restart debug", user, me, false, "debug was started by the user (cli)"},
		{"db migrate", "restart migrate", user, me, false, "migrate was started by the user (cli)"},
		{"db migrate:done", "restart migrate", user, me, false, ""},
		{"cache", "restart cache", user, me, true, "cache was started by the user (cli)"},
		{"cache", "restart cache", me, me, true, ""},
		{"cache:done", "start cache", user, me, true, "cache was started by the user (cli)"},
		{"cache:stopped", "start cache", user, me, false, "cache was stopped by the user (cli)"},
		{"cache:stopped", "restart cache", user, me, false, "cache was stopped by the user (cli)"},
		{"cache:stopped", "start web", user, me, false, "cache was stopped by the user (cli)"},
		{"cache:stopped", "up", user, me, false, "cache was stopped by the user (cli)"},
		{"cache:stopped", "start cache", me, me, false, ""},
		{"cache:stopped", "start cache", nobody, me, false, ""},
		{"api/seed", "cancel api/seed", user, me, false, "api/seed#1 was started by the user (cli)"},
		{"api/seed", "cancel api/seed", me, me, false, ""},
		{"db api/seed cache:stopped", "down", user, me, false, "db was started by the user (cli); api/seed#1 was started by the user (cli)"},
	} {
		snap := snapshotOf(t, strings.Replace(planYAML, "migrate: {", "migrate: {task: true, ", 1), c.given)
		for _, r := range snap.Records {
			r.Rules.Debugged = r.Target.Name == "debug"
			r.StartedBy = c.author
			r.StoppedBy = c.author
		}
		r := requestOf(c.request)
		r.Replaces = c.replaces
		r.By = Asker{Author: c.asker, Alive: func(pid int) bool { return pid != gone }}
		var claims []string
		switch r.Verb {
		case "down":
			claims = r.By.Theirs(snap.EndedByDown(), nil)
		case Cancel:
			claims = snap.PlanEnd(Cancel, r.By, snap.RunningAction("api")).Reasons
		default:
			p, err := snap.Plan(r)
			if err != nil {
				t.Fatal(err)
			}
			claims = p.Reasons
		}
		if got := strings.Join(claims, "; "); got != c.want {
			t.Errorf("%s by %v, given %s by %v: got %q, want %q", c.request, c.asker, c.given, c.author, got, c.want)
		}
	}
}
