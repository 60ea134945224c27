package describe

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/translate/schema"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func shop(t *testing.T) (*config.Project, []load.Origin) {
	t.Helper()
	project, origins, err := load.LoadWithProvenance(load.Options{
		Paths:     []string{"testdata/shop"},
		Inherited: func(string) []string { return []string{"STRIPE_KEY=sk_live_123456"} },
	})
	if err != nil {
		t.Fatal(err)
	}
	return project, origins
}

func must(t *testing.T, render func() ([]byte, error)) []byte {
	t.Helper()
	data, err := render()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestProjectWithProvenance(t *testing.T) {
	project, origins := shop(t)
	got := must(t, Project(project).WithProvenance(origins).YAML)
	got = bytes.ReplaceAll(got, []byte(project.Directory), []byte("/shop"))
	const golden = "testdata/shop.golden"
	if *update {
		if err := os.WriteFile(golden, got, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := must(t, func() ([]byte, error) { return os.ReadFile(golden) })
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestNoSecretIsShown(t *testing.T) {
	project, _ := shop(t)
	seed := project.Action("data/seed")
	for _, d := range []Document{Project(project), Service(project, project.Service("api")), Params(project, seed)} {
		shown := string(must(t, d.YAML)) + string(must(t, d.MarshalJSON))
		for _, secret := range []string{"hunter2", "swordfish", "sk_live", "abc", "sample"} {
			if strings.Contains(strings.ReplaceAll(shown, project.Directory, ""), secret) {
				t.Errorf("%q is shown", secret)
			}
		}
	}
}

func TestJSONSaysWhatYAMLDoes(t *testing.T) {
	project, origins := shop(t)
	var fromYAML, fromJSON map[string]any
	annotated := Project(project).WithProvenance(origins)
	if err := yaml.Load(must(t, annotated.YAML), &fromYAML); err != nil {
		t.Fatal(err)
	}
	// Both go through one decoder, so that numbers have one type.
	if err := yaml.Load(must(t, annotated.MarshalJSON), &fromJSON); err != nil {
		t.Fatal(err)
	}
	if got := len(fromJSON["provenance"].([]any)); got != len(origins) {
		t.Errorf("provenance has %d entries, want %d", got, len(origins))
	}
	delete(fromJSON, "provenance")
	if diff := cmp.Diff(fromYAML, fromJSON); diff != "" {
		t.Error(diff)
	}
}

func TestStoredProjectIsDescribedAlike(t *testing.T) {
	project, _ := shop(t)
	var stored config.Project
	if err := json.Unmarshal(must(t, func() ([]byte, error) { return json.Marshal(project) }), &stored); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(project, &stored); diff != "" {
		t.Error(diff)
	}
}

// A key that the grammar accepts and the loader forgets would be dropped in silence.
func TestEveryKeyOfTheGrammarIsShown(t *testing.T) {
	project, _ := shop(t)
	shown, known := map[string]bool{}, map[string]bool{}
	var walk func(n *yaml.Node, f *schema.Field)
	walk = func(n *yaml.Node, f *schema.Field) {
		siblings := strings.Join(f.KeyNames(), " ")
		for _, key := range f.KeyNames() {
			known[key+" among "+siblings] = true
		}
		for i, child := range n.Content {
			if n.Kind == yaml.SequenceNode {
				walk(child, f.Items)
			} else if key := child.Value; i%2 == 0 {
				if f.Key(key) == nil {
					t.Fatalf("%q is shown but is not in the grammar", key)
				}
				shown[key+" among "+siblings] = true
				walk(n.Content[i+1], f.Key(key))
			}
		}
	}
	walk(Project(project).root, schema.Root())
	// These are used up by composition, have no effect, or show under another key.
	spent := []string{"defaults", "include", "overrides", "protected", "logs", "ui"}
	spent = append(spent, "compose") // it needs Compose to load, and contrib/compose shows it
	for entry := range known {
		key, siblings, _ := strings.Cut(entry, " among ")
		inLifecycle := strings.HasSuffix(siblings, "confirm") && slices.Contains([]string{"run", "description"}, key)
		if !shown[entry] && !slices.Contains(spent, key) && !inLifecycle {
			t.Errorf("never shown: %s", entry)
		}
	}
}

func TestParamsSchemaKeepsTheOrderAndShowsNoSecret(t *testing.T) {
	const path, file = "/nowhere/kranz.yaml", `
project: p
action_groups:
  g:
    actions:
      none: {command: x}
      x:
        run: [x]
        params:
          only: {type: checkbox, options: [a, b], default: [b]}
          count: {type: number, min: 1, max: 9, default: 2}
          note: {type: text, max_length: 12, pattern: "^[^!]*$", required: true}
          force: {type: checkbox, default: false}
          token: {type: text, default: typed}
          who: {type: select, prompt: as $API_TOKEN, options: [me, $API_TOKEN], default: $API_TOKEN}
`
	project, err := load.Load(load.Options{
		Paths: []string{path}, Overlay: map[string][]byte{path: []byte(file)},
		Inherited: func(string) []string { return []string{"API_TOKEN=hunter2hunter2"} },
	})
	if err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]string{
		"g/none": `{},"required":[]`,
		"g/x": `{"only":{"type":"array","items":{"type":"string","enum":["a","b"]},"default":["b"]},` +
			`"count":{"type":"integer","default":2,"minimum":1,"maximum":9},"note":{"type":"string","maxLength":12,"pattern":"^[^!]*$"},` +
			`"force":{"type":"boolean","default":false},"token":{"type":"string"},` +
			`"who":{"type":"string","description":"as [redacted]","enum":["me","[redacted]"]}},"required":["note"]`,
	} {
		want = `{"type":"object","properties":` + want + `,"additionalProperties":false}`
		if diff := cmp.Diff(want, string(ParamsSchema(project, project.Action(id)))); diff != "" {
			t.Error(diff)
		}
	}
}
