package assess

import (
	"testing"
	"time"

	"kranz/units/output/diagnose"
)

func TestEachTroubleIsToldOnceAndOnceMoreAtTheEnd(t *testing.T) {
	problem := diagnose.Problem{Summary: "boom", Count: 1, FirstAt: epoch, LastAt: epoch}
	erred := Observed{Evidence: Evidence{Errors: []Error{{Problem: problem, Key: "boom", Files: []string{"app.py"}}}}}
	var told Told
	for _, step := range []struct {
		name        string
		api         story
		observed    Observed
		aboutToStop bool
		// want is "" for no news.
		want string
	}{
		{name: "ready", api: ready},
		{name: "a crash", api: crashed, want: "exited with code 1"},
		{name: "the same crash", api: crashed},
		{name: "the reminder", api: crashed, aboutToStop: true, want: "exited with code 1"},
		{name: "no second reminder", api: crashed, aboutToStop: true},
		{name: "on its way up", api: booting},
		{name: "good news can wait", api: ready, aboutToStop: true},
		{name: "back", api: ready, want: "is ready now"},
		{name: "still back", api: ready},
		{name: "an error", api: ready, observed: erred, want: "is ready, and has printed an error (broken)"},
		{name: "the same error", api: ready, observed: erred},
	} {
		snap := stack("", step.api, ready)
		api := snap.Service("api")
		a := Service(snap, api, step.observed, epoch)
		update := told.Update(a, step.aboutToStop)
		told = update.Told
		got := ""
		if update.IsNews {
			got = IncidentOf(api, a, IncidentFacts{NewError: update.NewError}).Summary
		}
		if got != step.want {
			t.Errorf("%s: got %q, want %q", step.name, got, step.want)
		}
	}
}

func TestALoopIsNotToldAgainForTheErrorsOfEachRun(t *testing.T) {
	var told Told
	for run, step := range []struct {
		problem diagnose.Problem
		isNews  bool
	}{
		{diagnose.Problem{Key: "import", Files: []string{"app.py"}}, true},
		{diagnose.Problem{Key: "import", Files: []string{"app.py"}}, false},
		{diagnose.Problem{Key: "no file"}, false},
		{diagnose.Problem{Key: "syntax", Files: []string{"app.py"}}, true},
	} {
		step.problem.FirstAt = epoch.Add(time.Duration(run) * time.Second)
		a := Assessment{down: "crash loop", Reason: Reason{Kind: Loop}, Code: Judgement{Errors: []diagnose.Problem{step.problem}}}
		update := told.Update(a, false)
		told = update.Told
		if update.IsNews != step.isNews {
			t.Errorf("run %d is news: %t", run, update.IsNews)
		}
	}
}
