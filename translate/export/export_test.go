package export_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kranz/translate/config"
	"kranz/translate/export"
	"kranz/translate/load"
)

// The units themselves are under the goldens of package translate, whose fixtures they share.
func TestWhatIsNotCarriedIsListed(t *testing.T) {
	const services = "project: shop\nservices:\n"
	for name, c := range map[string]struct {
		file, text string
		want       []string
	}{
		"a task, declared or awaited": {"kranz.yaml", services + `
  a: {command: x, task: true}
  b: {command: x}
  c: {command: x, depends_on: [a, b]}
  d: {command: x, dependency_conditions: {b: {condition: process_completed}}}`, nil},
		"the start of a task": {"kranz.yaml", services + `
  a: {command: x, task: true}
  b: {command: x, dependency_conditions: {a: {condition: process_started}}}`,
			[]string{"b: it waits for a to end, not just to start"}},
		"a task that is retried": {"kranz.yaml", services + `
  a: {command: x, task: true, availability: {restart: on_failure}}
  b: {command: x, depends_on: [a]}`,
			[]string{"b: it may not start if the first run of a fails, even when a restart succeeds"}},
		"a task before a service that outlives the stack": {"kranz.yaml", services + `
  a: {command: x, task: true}
  b: {command: x, supervision: detached, depends_on: [a]}`,
			[]string{"b: it starts even if a has failed, because it lacks stop_on_exit"}},
		"an offered port": {"kranz.yaml", services + `
  a: {command: x, offered_port: auto}
  b: {command: x, depends_on: [a]}`,
			[]string{"b: it does not wait for a to boot, which has no check and nothing in ports"}},
		"secrets in output": {"kranz.yaml", services + `
  a: {command: x, env: {API_KEY: hunter2}, actions: {raw: {command: x, redact_output: false}}}
  b: {command: x, env: {API_KEY: hunter2}, redact_output: false, actions: {masked: {command: x, redact_output: true}}}
  c: {command: x, env: {COLOUR: red}}`,
			[]string{"a: secrets are not masked in its output", "b/masked: secrets are not masked in its output"}},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), c.file)
			if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
				t.Fatal(err)
			}
			p, err := load.Load(load.Options{Paths: []string{path}})
			if err != nil {
				t.Fatal(err)
			}
			stack := export.Project(p, export.Options{Name: "shop", Dir: "/out", Bash: "/bin/bash",
				Environment: func(_ string, c config.Context) (vars []config.Var) {
					for _, layer := range c.Environment {
						vars = append(vars, layer.Vars...)
					}
					return vars
				}})
			var got []string
			for _, o := range stack.Omissions {
				got = append(got, o.Subject+": "+o.Detail)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
