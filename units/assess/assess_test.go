package assess

import (
	"testing"
	"time"

	"kranz/translate/config"
	"kranz/units/plan"
	"kranz/units/record"
)

var epoch = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

type story []record.Event

// The stories of a service that has begun its first run.
var (
	booting = story{}
	ready   = story{listens(80)}
	crashed = story{exits(1)}
	stopped = story{record.StopRequested{}, exits(0)}
	closed  = story{listens(80), listens()}
)

func listens(ports ...int) record.Event {
	return record.PortsSeen{InRun: 1, Sockets: record.Sockets{Listening: ports, Answering: ports}}
}

func exits(code int) record.Event {
	return record.UnitEnded{Ending: record.Ending{At: epoch, Code: code}}
}

func refused(cause record.Cause) story { return story{record.StartRefused{Cause: cause}} }

// stack returns a snapshot of api, which depends on db, after their stories. Both declare port 80.
func stack(restart config.RestartPolicy, api, db story) *plan.Snapshot {
	server := config.Service{Ports: []config.Port{{Number: 80}}, Lifecycle: config.Lifecycle{Start: &config.Command{}}}
	server.Availability.Restart = restart
	project := &config.Project{Services: []config.Service{server, server}}
	project.Services[0].Name = "api"
	project.Services[0].DependsOn = []config.Dependency{{Service: "db", Condition: config.Healthy}}
	project.Services[1].Name = "db"

	records := map[string]*record.Record{}
	for i, events := range []story{api, db} {
		definition := record.Define(&project.Services[i], "")
		r := record.New(definition.Target)
		start := story{record.StartRequested{Definition: definition}, record.GatesPassed{}, record.CommandBegan{Run: 1, PID: 7}}
		for _, event := range append(start, events...) {
			r, _ = record.Apply(r, event, epoch)
		}
		records[r.Target.Key()] = r
	}
	panicsIfRead := struct{ plan.Disk }{}
	return plan.NewSnapshot(plan.Input{Project: project, Records: records, Disk: panicsIfRead})
}

func TestService(t *testing.T) {
	blocked := refused(record.Cause{Type: record.DependencyFailed, Dependency: "db", Message: record.BlockedPrefix + "its dependency db has exited"})
	unprepared := refused(record.Cause{Type: record.PrerequisiteFailed, Action: "api/build", Message: record.BlockedPrefix + "its prerequisite failed"})
	failing := Health{Observed: true, Readiness: ProbeHealth{Configured: true, Target: "tcp 80", LastError: "refused"}}
	for _, c := range []struct {
		name     string
		restart  config.RestartPolicy
		api, db  story
		observed Observed

		severity        Severity
		sentence, brief string
		next            string
	}{
		{name: "ready", api: ready, db: ready, sentence: "is ready now", next: "`kranz logs api` has its output."},
		{name: "stopped", api: stopped, db: ready, sentence: "is stopped", next: "`kranz start api` starts it."},
		{
			name: "booting", api: booting, db: ready, observed: Observed{Health: failing},
			sentence: "is running but not ready: waiting for tcp 80", brief: "refused",
			next: "`kranz logs api --follow` shows what it is doing, and `kranz health api` what its probes see.",
		},
		{
			name: "errors", api: ready, db: ready, observed: Observed{Evidence: Evidence{Errors: []Error{{Files: []string{"a"}, OfLoad: true}}}},
			severity: Concerning, sentence: "is ready now", next: "`kranz logs api` has its output.",
		},
		{
			name: "its database is down", api: ready, db: crashed,
			severity: Concerning, sentence: "is running, but needs db, which is failed", brief: "needs db, which is failed",
			next: "`kranz logs db --run 1` has its output. Fix it, then `kranz start db`.",
		},
		{
			name: "its database is stopped", api: ready, db: stopped,
			severity: Concerning, sentence: "is running, but needs db, which is stopped", brief: "needs db, which is stopped",
			next: "`kranz start db` starts it.",
		},
		{
			name: "on the wrong port", api: story{listens(81)}, db: ready,
			severity: Concerning, sentence: "listens on 81, not 80", brief: "listens on 81, not 80",
			next: "Have its command use the port, as with `--port $PORT`, or declare the one that it uses; then `kranz restart api`.",
		},
		{
			name: "blocked", api: blocked, db: crashed,
			severity: BlockedByDependency, sentence: "is blocked: its dependency db has exited", brief: "its dependency db has exited",
			next: "`kranz logs db --run 1` has its output. Fix it, then `kranz start api`.",
		},
		{
			name: "no longer blocked", api: blocked, db: ready,
			severity: BlockedByDependency, sentence: "was blocked, but the cause has gone: db is ready now", brief: "the cause has gone: db is ready now",
			next: "`kranz up -d api` starts it.",
		},
		{
			name: "its port has closed", api: closed, db: ready,
			severity: Unhealthy, sentence: "no longer listens on port 80", brief: "no longer listens on port 80",
			next: "`kranz logs api` has its output, and `kranz health api` what its checks see. If it does not recover, `kranz restart api`.",
		},
		{
			name: "backing off", restart: config.RestartAlways, api: crashed, db: ready,
			severity: Unhealthy, sentence: "exited with code 1 and is restarting", brief: "exited with code 1",
			next: "`kranz logs api --run 1` has its output. Fix it, then `kranz start api`.",
		},
		{
			name: "its prerequisite has failed", api: unprepared, db: ready,
			severity: BlockedByPrerequisite, sentence: "is blocked: its prerequisite failed", brief: "its prerequisite failed",
			next: "`kranz logs api/build` has its output. Fix it, then `kranz start api`.",
		},
		{
			name: "its directory is gone", api: ready, db: ready, observed: Observed{MissingDirectory: "api"},
			severity: Concerning, sentence: "is running, but has lost its directory api", brief: "has lost its directory api",
			next: "It cannot start again until that directory is back; `kranz stop api` stops it.",
		},
		{
			name: "failed", api: crashed, db: ready,
			severity: Failed, sentence: "exited with code 1", brief: "exited with code 1",
			next: "`kranz logs api --run 1` has its output. Fix it, then `kranz start api`.",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			snap := stack(c.restart, c.api, c.db)
			api := snap.Service("api")
			a := Service(snap, api, c.observed, epoch)
			if a.Severity != c.severity || a.Sentence() != c.sentence || a.Brief() != c.brief {
				t.Errorf("got %d, %q, %q; want %d, %q, %q", a.Severity, a.Sentence(), a.Brief(), c.severity, c.sentence, c.brief)
			}
			chain := Chain(snap, api)
			if next := NextStep(snap, chain[len(chain)-1], api, c.observed).String(); next != c.next {
				t.Errorf("the next step is %q, want %q", next, c.next)
			}
		})
	}
}

func TestHealth(t *testing.T) {
	declared := Health{Readiness: ProbeHealth{Configured: true}}
	for _, c := range []struct {
		story         story
		word, problem string
	}{
		{booting, "checking", "closed"},
		{ready, "ready", ""},
		{closed, "not ready", "closed"},
		{crashed, "", ""},
	} {
		health := declared.Judged(stack("", c.story, ready).Service("api").Record, "closed")
		if health.Word() != c.word || health.Problem() != c.problem {
			t.Errorf("got %q, %q; want %q, %q", health.Word(), health.Problem(), c.word, c.problem)
		}
	}
}
