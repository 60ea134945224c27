package assess

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"kranz/units/output/diagnose"
	"kranz/units/record"
)

// play tells a story of steps, a tenth of a second apart, and checks each "=VERDICT/ERRORS" in it.
//
//	start, restart         a run begins that somebody has asked for
//	crash, watch           one begins by its policy, or by its watch
//	stop                   the run is asked to end
//	ready, quiet, exit     its boot ends with a port, with none, or with the run
//	edit:F                 a file changes
//	print, say:S           a new line, or one of a shape
//	err:KEY:F              an error, which may name a file
//	200:P, 500:P           an access line
//	get, got:200:P         kranz's own request begins, and ends
//	settle, reopen, dead   the wait ends with the same port, a new one, or none
//	+D                     time passes
func play(t *testing.T, story string) Evidence {
	t.Helper()
	var (
		e        Evidence
		run      int
		began    time.Time
		now      = epoch
		answered = func(status, path string) Request {
			number, _ := strconv.Atoi(status)
			return Request{Method: "GET", Path: path, Status: number}
		}
	)
	reasons := map[string]record.Reason{"start": record.FirstStart, "restart": record.Restart, "crash": record.Automatic, "watch": record.FileChanged}
	steps := strings.Fields(story)
	for i, step := range steps {
		now = now.Add(100 * time.Millisecond)
		var events []any
		switch part := strings.Split(step, ":"); {
		case step[0] == '=':
			j := e.Judge(now)
			if got := "=" + string(j.Verdict) + "/" + strconv.Itoa(len(j.Errors)); got != step {
				t.Fatalf("after %q: %s, want %s", strings.Join(steps[:i], " "), got, step)
			}
		case step[0] == '+':
			d, _ := time.ParseDuration(step[1:])
			now = now.Add(d)
		case reasons[step] != "":
			run++
			events = []any{Started{Run: run, Reason: reasons[step]}}
		case step == "stop":
			events = []any{Stopping{}}
		case step == "ready", step == "quiet", step == "exit":
			events = []any{Booted{Run: run, Ready: step != "exit", Listening: step == "ready"}}
		case part[0] == "edit":
			events = []any{Edited{File: part[1], At: now}, Modified{File: part[1]}}
		case part[0] == "own":
			events = []any{OwnFile{File: part[1]}}
		case step == "print":
			events = []any{Reacted{Shape: strconv.Itoa(i)}}
		case part[0] == "say":
			events = []any{Reacted{Shape: part[1]}}
		case part[0] == "err":
			events = []any{Erred{Run: run, Problem: diagnose.Problem{Key: part[1], Files: part[2:], Count: 1, FirstAt: now, LastAt: now}}}
		case step == "get":
			began = now
			events = []any{Requesting{}}
		case part[0] == "got":
			events = []any{Answered{Request: answered(part[1], part[2]), Began: began}}
		case step == "settle", step == "reopen", step == "dead", step == "busy":
			now = now.Add(NoticeTime)
			events = []any{Settled{Outcome{Listening: step != "dead", Reopened: step == "reopen", StillBusy: step == "busy"}}}
		case step == "dismiss":
			events = []any{Dismissed{}}
		default:
			events = []any{Answered{Request: answered(part[0], part[1])}}
		}
		for _, what := range events {
			e, _ = Replay(e, []Event{{At: now, What: what}})
		}
	}
	return e
}

func TestVerdicts(t *testing.T) {
	const up = "start ready +5s "
	const broken = up + "edit:a print err:syntax:a settle =broken/1 "
	const worker = "start say:hello quiet +5s "
	const raising = up + "err:raise:a 500:/x =broken/1 +1s "
	for name, story := range map[string]string{
		"a start is a load":                        up + "=clean/0",
		"an edit with a reaction":                  up + "edit:a print settle =clean/0",
		"an edit with none":                        up + "edit:a settle =not_reloaded/0",
		"output long after an edit":                up + "edit:a +5s print settle =not_reloaded/0",
		"output that a request causes":             up + "edit:a settle get print got:200:/ settle =not_reloaded/0",
		"a test that an edit has broken":           up + "edit:a print err:assert:test settle =broken/1 edit:a print settle =clean/0",
		"a worker that keeps printing":             up + "say:tick +1s say:tick edit:a say:tick settle =not_reloaded/0 edit:a say:tick print settle =clean/0",
		"the same words at each load":              "start say:built ready +5s edit:a say:built settle edit:a say:built settle edit:a say:built settle =clean/0",
		"a lazy compiler that has not been mended": up + "get err:import:a got:200:/ =broken/1 +1s get got:200:/ =broken/1",
		"a new socket is a reaction":               up + "edit:a reopen =clean/0",
		"a service's own file is no edit":          up + "edit:log own:log settle =clean/0",
		"a reload that does not end":               up + "edit:a print busy =unconfirmed/0 settle =clean/0",
		"an error of a load never expires":         broken + "200:/ +100h =broken/1",
		"and takes later errors along":             broken + "+5s err:other:b =broken/2 edit:a print settle =clean/0",
		"a mend":                                   broken + "edit:a print =broken/1 settle =clean/0",
		"a mend that fails":                        broken + "edit:a print err:syntax:a settle =broken/1 edit:a print err:other:a settle =broken/1",
		"a mend that is not loaded":                broken + "edit:a settle =broken/1",
		"the README":                               broken + "edit:README settle =broken/1",
		"a load by another file":                   broken + "edit:b print settle =unconfirmed/1 edit:a print settle =clean/0",
		"with its port opened anew":                broken + "edit:b print reopen =clean/0",
		"a mend before the error is printed":       up + "edit:a print edit:a err:syntax:a print settle =broken/1",
		"an error at boot":                         "start err:boot:a ready =broken/1 dismiss =clean/0",
		"just after a boot":                        "start ready err:boot:a +2h =broken/1",
		"a handler":                                raising + "edit:README print settle =broken/1 edit:a print settle =unconfirmed/1 200:/y =unconfirmed/1 200:/x =clean/0",
		"that raises again":                        raising + "edit:a print settle err:raise:a 500:/x =broken/1",
		"that raises something else":               raising + "edit:a print settle err:other:a 500:/x =broken/1",
		"whose database is back":                   raising + "200:/x =clean/0",
		"that fades":                               raising + "+61m =clean/1 +61m =clean/0",
		"across a crash":                           raising + "crash ready =broken/1",
		"across a restart":                         raising + "restart ready =unconfirmed/1 200:/x =clean/0",
		"during a load":                            up + "edit:a print err:raise:a 500:/x settle =broken/1 200:/x =clean/0",
		"whose status comes first":                 up + "500:/x err:raise:a =broken/1 +1s 200:/x =clean/0",
		"of a server with no reload":               raising + "edit:a settle =unconfirmed/1 200:/x =clean/0",
		"whose cache keeps the old code":           raising + "edit:a settle get err:raise:a got:500:/x =broken/1 +1s get got:200:/x =clean/0",
		"that began after the edit":                up + "edit:a settle get err:raise:a got:500:/x +1s get got:200:/x =not_reloaded/0",
		"a status alone":                           up + "500:/x =broken/1 edit:b print settle =unconfirmed/1 200:/x =clean/0",
		"with no access log":                       up + "get err:raise:a got:500:/x =broken/1 edit:a print settle get got:200:/x =clean/0",
		"a lazy compiler that answers 200":         up + "get err:syntax:a got:200:/ =broken/1 200:/ =broken/1 edit:a print settle =unconfirmed/1 get got:200:/ =clean/0",
		"a job":                                    up + "err:job:a =broken/1 edit:a print settle =unconfirmed/1 +1s err:other:a =broken/1",
		"and a restart":                            up + "err:job:a restart ready =unconfirmed/1 dismiss =clean/0",
		"a job, and a watch":                       worker + "err:job:a edit:b watch quiet =broken/1 edit:a watch quiet =unconfirmed/1",
		"a job between an edit and its watch":      worker + "edit:b err:job:a stop watch quiet =unconfirmed/1 edit:a watch quiet =unconfirmed/1",
		"in a service with a port":                 up + "edit:a err:job:a stop watch ready =unconfirmed/1 edit:a watch ready =unconfirmed/1",
		"a job between an edit and a restart":      up + "edit:b err:job:a settle edit:b restart ready =unconfirmed/1",
		"a job that ends during the stop":          worker + "edit:b stop +1s err:job:a watch quiet =unconfirmed/1",
		"an error that the stop causes":            worker + "edit:b stop err:interrupt:a watch quiet =clean/0 +5s stop err:interrupt:a restart quiet =clean/0",
		"which hides no job's":                     worker + "err:job:a edit:a stop err:interrupt:a watch quiet =unconfirmed/1",
		"nor one of the next boot":                 worker + "stop restart err:boot:a quiet =broken/1",
		"a job just after a boot":                  "start quiet err:job:a +5s edit:b print watch quiet =unconfirmed/1 edit:a watch quiet =unconfirmed/1",
		"with a port":                              "start ready err:job:a +5s restart ready =unconfirmed/1",
		"and a reloader":                           "start ready err:job:a +5s edit:b print reopen =unconfirmed/1 edit:a print reopen =clean/0",
		"and a boot that fails":                    "start err:job:a quiet edit:b watch err:syntax:b exit edit:b watch quiet =unconfirmed/1",
		"a job that ends the boot":                 "start err:job:a exit edit:b watch quiet =unconfirmed/1 edit:a watch quiet =unconfirmed/1",
		"and a restart by hand":                    "start err:job:a exit restart quiet =unconfirmed/1",
		"and a restart policy":                     "start err:job:a exit crash ready =unconfirmed/1 restart ready =unconfirmed/1",
		"an error that ended the boot, mended":     "start err:import:a exit edit:a watch quiet =clean/0",
		"in a loop, from another file":             "start err:import:a exit crash err:import:a exit edit:b crash ready =clean/0",
		"by installing a package":                  "start err:import:a exit restart ready =clean/0",
		"with its port found late":                 "start err:import:a exit restart quiet ready =clean/0",
		"that names no file":                       "start err:missing exit restart quiet =clean/0",
		"a mend that only a restart loads":         broken + "edit:a settle restart ready =clean/0",
		"a reload that ends the run":               up + "edit:a print err:syntax:a edit:a start ready =clean/0",
		"a worker that prints ever new lines":      worker + "print +1s edit:a print settle =not_reloaded/0 edit:a print say:hello settle =clean/0",
		"and has been silent since":                worker + "print +2m edit:a print settle =clean/0 edit:a print settle =clean/0",
		"an error that names no file":              up + "err:query =clean/1 edit:a print settle =clean/0",
		"at boot, with a port":                     "start err:warning ready =clean/1",
		"at boot, with none":                       "start err:fatal quiet =broken/1 edit:any print dead =clean/0",
		"in a load that closes the port":           up + "edit:a print err:fatal dead =broken/1 edit:README dead =broken/1 edit:a print reopen =clean/0",
	} {
		t.Run(name, func(t *testing.T) { play(t, story) })
	}
}

func TestErrorsAreBounded(t *testing.T) {
	events := []Event{{At: epoch, What: Started{Run: 1}}}
	for i := range 100 {
		events = append(events, Event{At: epoch, What: Erred{Run: 1, Problem: diagnose.Problem{Key: strconv.Itoa(i), Files: []string{"a"}, Count: 2}}})
	}
	e, changes := Replay(Evidence{}, events)
	if len(e.Errors) != maxErrors || e.Errors[0].Key != "0" || e.Omitted != 2*(100-maxErrors) || len(changes) != maxErrors {
		t.Errorf("%d errors from %s, %d omitted, %d changes", len(e.Errors), e.Errors[0].Key, e.Omitted, len(changes))
	}
}

func TestWhoseAnEditIs(t *testing.T) {
	dirs := []string{".", "api", "web", "api/jobs"}
	for file, want := range map[string]string{
		"api/views.py":   "api",
		"api/jobs/a.py":  "api api/jobs",
		"apiary/a.py":    ". api web api/jobs",
		"shared/util.ts": ". api web api/jobs",
	} {
		var got []string
		for _, dir := range dirs {
			if Concerns(file, dir, dirs) {
				got = append(got, dir)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s concerns %q, want %q", file, got, want)
		}
	}
}

func TestWhenAWaitIsOver(t *testing.T) {
	const quiet = 250 * time.Millisecond
	reloading := Evidence{Load: Load{File: "a"}, HasListened: true}
	erred := reloading
	erred.Errors = []Error{{OfLoad: true}}
	for name, c := range map[string]struct {
		wait     Wait
		evidence Evidence
		after    time.Duration
		over     bool
	}{
		"too soon":                 {Wait{QuietFor: quiet}, Evidence{}, -time.Millisecond, false},
		"quiet":                    {Wait{QuietFor: quiet}, Evidence{}, 0, true},
		"busy with other things":   {Wait{}, Evidence{}, 0, true},
		"busy after its own edit":  {Wait{Concerned: true}, Evidence{}, time.Second, false},
		"and silent for long":      {Wait{Concerned: true}, Evidence{}, 6 * time.Second, true},
		"building":                 {Wait{Concerned: true}, reloading, 20 * time.Second, false},
		"its port has closed":      {Wait{QuietFor: quiet, Listened: true}, Evidence{}, 0, false},
		"its port is to come back": {Wait{QuietFor: quiet}, reloading, 0, false},
		"and has":                  {Wait{QuietFor: quiet, Listening: true}, reloading, 0, true},
		"or an error has come":     {Wait{QuietFor: quiet, Listened: true}, erred, 0, true},
		"or nothing has, for long": {Wait{QuietFor: 6 * time.Second, Listened: true}, reloading, 0, true},
	} {
		c.wait.Until = epoch
		if got := c.wait.Over(c.evidence, epoch.Add(c.after)); got != c.over {
			t.Errorf("%s: over is %v", name, got)
		}
	}
}

func TestTheShapeOfALineLeavesOutItsNumbers(t *testing.T) {
	if got := ShapeOf("12:00:01  polled 3 queues, id=a81f"); got != "polled queues," {
		t.Errorf("got %q", got)
	}
}
