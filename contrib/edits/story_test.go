package edits_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"kranz/contrib/harness"
)

const (
	broken      = "broken"
	unconfirmed = "unconfirmed"
	clean       = "clean"
)

const (
	// typingTime comes before each save. Django and uvicorn first look at their files up to
	// a second after they have loaded, and never notice an edit that was made before.
	typingTime = 1100 * time.Millisecond
	// patience is how long a wrong verdict has to come right.
	patience = 30 * time.Second
)

// step saves a file, unless file is "", and then checks at once.
type step struct {
	name       string
	file, text string
	get        string
	want       string
}

func (s step) save(p *harness.Project) {
	if s.file != "" {
		time.Sleep(typingTime)
		p.Write(s.file, s.text)
	}
}

// columns names the steps, in their order.
var columns = []string{"start", "break", "fail to mend", "README", "mend", "raise", "mend that", "request"}

func (s story) steps(t *testing.T, files map[string]string) []step {
	with := func(f fragment, text string) string {
		if strings.Count(files[f.File], f.Good) != 1 {
			t.Fatalf("%s must have %q once", f.File, f.Good)
		}
		return strings.Replace(files[f.File], f.Good, text, 1)
	}
	steps := []step{
		{get: s.Get, want: clean},
		{file: s.Code.File, text: with(s.Code, s.Code.Broken), get: s.Get, want: broken},
		{file: s.Code.File, text: with(s.Code, s.Code.StillBroken), get: s.Get, want: broken},
		{file: s.readme(), text: "# Shop\n\nIt sells tea.\n", get: s.Get, want: broken},
		{file: s.Code.File, text: files[s.Code.File], get: s.Get, want: clean},
	}
	if h := s.Handler; h.File != "" {
		steps = append(steps,
			step{file: h.File, text: with(h, h.Broken), get: h.Get, want: broken},
			step{file: h.File, text: files[h.File], want: unconfirmed},
			step{get: h.Get, want: clean},
		)
	}
	for i := range steps {
		steps[i].name = columns[i]
	}
	return steps
}

// judged is a service in the answer of kranz check.
type judged struct {
	Service, Verdict string
	Errors           []struct{ Summary, Location string }
}

// outcome is what the first check after a step said.
type outcome struct {
	want string
	got  judged
	// others are the services that the step did not touch.
	others []judged
}

func (o outcome) leadingError() string {
	if len(o.got.Errors) == 0 {
		return ""
	}
	return o.got.Errors[0].Summary
}

// take runs a step. The first answer is the one that counts; if it is wrong, take saves once more
// and asks until it is right, so that one slow or missed reload does not spoil the steps after it.
func (s story) take(t *testing.T, p *harness.Project, step step, alone bool) outcome {
	step.save(p)
	first := s.check(t, p, step, alone)
	t.Logf("%s, %s: %+v", s.Service, step.name, first.got)
	if first.got.Verdict == clean && step.want == broken {
		t.Errorf("%s, %s: clean, for code that the program refuses", s.Service, step.name)
	}
	for _, other := range first.others {
		if other.Verdict != clean {
			t.Errorf("%s, %s: another service's verdict has changed: %+v", s.Service, step.name, other)
		}
	}
	if first.got.Verdict == step.want {
		return first
	}
	t.Logf("want %s, after this output:\n%s", step.want, p.OK("logs", s.Service, "--tail", "30"))
	step.save(p)
	for deadline := time.Now().Add(patience); s.check(t, p, step, alone).got.Verdict != step.want; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Errorf("%s, %s: the verdict never became %s", s.Service, step.name, step.want)
			break
		}
	}
	return first
}

func (s story) check(t *testing.T, p *harness.Project, step step, alone bool) outcome {
	var services []judged
	switch {
	case step.get == "":
		services = check(t, p)
	case alone:
		services = check(t, p, "--get", step.get)
	default:
		services = check(t, p, s.Service, "--get", step.get)
		services = append(services, check(t, p)...)
	}
	result := outcome{want: step.want}
	for _, service := range services {
		switch {
		case service.Service != s.Service:
			result.others = append(result.others, service)
		case result.got.Service == "":
			result.got = service
		}
	}
	return result
}

func check(t *testing.T, p *harness.Project, args ...string) []judged {
	result := p.Run(append([]string{"check", "--json"}, args...)...)
	var answer struct{ Data struct{ Services []judged } }
	if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil || len(answer.Data.Services) == 0 {
		t.Fatalf("check %q gave no verdicts: %s", args, result)
	}
	for _, service := range answer.Data.Services {
		if service.Verdict == broken && result.Code != 1 {
			t.Errorf("%s is broken, but check did not exit 1: %s", service.Service, result)
		}
	}
	return answer.Data.Services
}
