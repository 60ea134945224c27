package foreign_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
)

func TestProcfileBecomesServices(t *testing.T) {
	p := mustLoad(t, "Procfile.dev", files{"Procfile.dev": "# dev\nweb: bin/rails s -p $PORT # note\n\n  css.2 :echo a:b; echo $$ ${X:-y}\n"})
	check(t, "title", p.Title, "shop")
	check(t, "format", p.Format, config.Procfile)
	var got []string
	for _, s := range p.Services {
		got = append(got, fmt.Sprint(s.Name, "|", s.Lifecycle.Start.Script, "|", s.Shutdown.Signal, "|", s.Shutdown.Timeout))
	}
	check(t, "services", got, []string{"web|bin/rails s -p $PORT # note|15|30s", "css.2|echo a:b; echo $$ ${X:-y}|15|30s"})
	checkRemarks(t, p.Diagnostics)
}

func TestProcfilePortsFollowTheUsers(t *testing.T) {
	for _, c := range []struct{ dotenv, inherited, want string }{
		{"PORT=3000", "A=1", "3000 3100"},
		{"PORT=3000", "PORT=4000", "4000 4100"},
	} {
		p := mustLoad(t, "Procfile", files{"Procfile": "a: x\n# skipped\nb: y\n", ".env": c.dotenv}, c.inherited)
		check(t, fmt.Sprint(c), envOf(p.Services[0].Context)["PORT"]+" "+envOf(p.Services[1].Context)["PORT"], c.want)
		check(t, "offered", p.Services[0].OfferedPort, nil)
	}
}

func TestProcfilePortsAreAutomaticButNotDeclared(t *testing.T) {
	var lines strings.Builder
	for i := range 700 {
		fmt.Fprintf(&lines, "p%d: x\n", i)
	}
	for _, inherited := range []string{"A=1", "PORT=", "PORT=http"} {
		p := mustLoad(t, "Procfile", files{"Procfile": lines.String()}, inherited)
		for index, preferred := range map[int]int{0: 5000, 1: 5100, 699: 0} {
			s := p.Services[index]
			check(t, inherited, []any{s.OfferedPort, len(s.Ports), s.DetectPorts}, []any{&config.Port{Auto: true, Preferred: preferred}, 0, true})
		}
	}
}

func TestProcfileFaultsComeAtOnceWithTheirLines(t *testing.T) {
	_, err := tryLoad("Procfile", files{"Procfile": "web: a\nno colon\nwéb: b\n  idle:\nweb: c\n: d\n"})
	checkRefusal(t, err,
		"Procfile:2:1: the line has no colon", `Procfile:3:1: invalid process name "wéb"`, `Procfile:4:3: process "idle" has no command`,
		`Procfile:5:1: process "web" is already defined on line 1`, "Procfile:6:1: invalid process name")

	_, err = tryLoad("Procfile", files{"Procfile": "# nothing\n"})
	checkRefusal(t, err, "no processes")

	var many strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&many, "p%d: x\n", i)
	}
	_, err = tryLoad("Procfile", files{"Procfile": many.String()})
	checkRefusal(t, err, "Procfile:1001:1: the project has more than 1,000 services")
}

func TestProcfileCommandsArriveAsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`[A-Za-z0-9_.-]{1,8}`), 1, 5, rapid.ID).Draw(t, "names")
		command := rapid.StringMatching(`[!-~é]([ -~é\t]{0,30}[!-~é])?`).Filter(func(s string) bool { return foreign.Script(s) == s })
		gap := rapid.SampledFrom([]string{"", " ", "\t ", "  "})
		var content string
		var commands []string
		for i, name := range names {
			commands = append(commands, command.Draw(t, "command"))
			content += name + ":" + gap.Draw(t, "gap") + commands[i] + gap.Draw(t, "gap") +
				rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", "\n # a: b\n"}).Draw(t, "end")
		}
		p, err := tryLoad("Procfile", files{"Procfile": content})
		if err != nil || len(p.Services) != len(names) {
			t.Fatalf("%q: %v", content, err)
		}
		for i, s := range p.Services {
			if s.Name != names[i] || s.Lifecycle.Start.Script != commands[i] {
				t.Fatalf("got %q: %q from %q", s.Name, s.Lifecycle.Start.Script, content)
			}
		}
	})
}

func FuzzProcfile(f *testing.F) {
	f.Add([]byte("web: echo $$x '$$1' \\$$y\r\n# c\nb:c:d"))
	f.Add([]byte("\uFEFFa\n:\na: \xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		result, err := foreign.Procfile(foreign.Input{Path: home + "/Procfile", Data: data, Inherited: func(string) []string { return nil }, Evaluator: environ.NewEvaluator(nil)})
		if err != nil {
			if invalid, ok := errors.AsType[*config.Error](err); !ok || invalid.Faults[0].Line < 1 {
				t.Fatalf("an error with no place: %v", err)
			}
			return
		}
		services := result.Root.Content[3].Content
		for i := 0; i < len(services); i += 2 {
			name, command := services[i].Value, services[i+1].Content[1].Value
			if !strings.Contains(string(data), name) || !strings.Contains(string(data), command) && !strings.Contains(string(data), "$$") {
				t.Fatalf("%q: %q is not in the file", name, command)
			}
		}
	})
}

func TestProcfileLinesThatDoNotStart(t *testing.T) {
	for foreman, want := range map[string]string{
		"port: 3000\n":                             "release",
		"formation: all=1,worker=0\n":              "worker release",
		"\ufeffconcurrency: web = 0, worker=2\r\n": "web release",
		"formation: all=0,worker=1\n":              "web release",
	} {
		p := mustLoad(t, "Procfile", files{"Procfile": "web: a\nworker: b\nrelease: c\n", ".foreman": foreman})
		var disabled []string
		for _, s := range p.Services {
			if s.Disabled {
				disabled = append(disabled, s.Name)
			}
		}
		check(t, foreman, strings.Join(disabled, " "), want)
		check(t, "whether release is a task", p.Service("release").Task, true)
	}
}
