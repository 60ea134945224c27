package edit_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kranz/translate/config"
	"kranz/translate/edit"
	"kranz/translate/load"
)

const path = "/nowhere/kranz.yaml"

func checkFile(t *testing.T, got []byte, err error, want string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCreateFollowsTheFileAndDeleteUndoesIt(t *testing.T) {
	const entry = "  new:\n    ports: [80, auto]\n    command: ./run\n"
	for name, c := range map[string]struct{ before, after string }{
		"before the next section's comment": {
			"services:\n  a:\n    command: x # why\n    # dir: y\n\n  # b:\n    # command: z\n# ui\nui: {}\n",
			"services:\n  a:\n    command: x # why\n    # dir: y\n" + entry + "\n  # b:\n    # command: z\n# ui\nui: {}\n",
		},
		"BOM, CRLF, four spaces and no final newline": {
			"\uFEFFservices:\r\n    é:\r\n        command: x",
			"\uFEFFservices:\r\n    é:\r\n        command: x\r\n    new:\r\n        ports: [80, auto]\r\n        command: ./run",
		},
		"no services yet":   {"project: p\nservices: # none\nui: {}\n", "project: p\nservices: # none\n" + entry + "ui: {}\n"},
		"no services key":   {"---\nproject: p\n...\n", "---\nproject: p\nservices: # added by kranz\n" + entry + "...\n"},
		"empty braces":      {"services: {} # none\n", "services: {new: {ports: [80, auto], command: ./run}} # none\n"},
		"braces":            {"services: {é: {command: it's, ports: [${P}]} , }\n", "services: {é: {command: it's, ports: [${P}]}, new: {ports: [80, auto], command: ./run} , }\n"},
		"open block scalar": {"services:\n  a:\n    command: |\n      x", "services:\n" + entry + "  a:\n    command: |\n      x"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := edit.Create(path, []byte(c.before), "new", []byte(`{"ports": [80, "auto"], "command": "./run"}`))
			checkFile(t, got, err, c.after)
			got, err = edit.Delete(path, got, "new")
			checkFile(t, got, err, c.before)
		})
	}
}

func TestDeleteTakesOnlyTheService(t *testing.T) {
	for before, after := range map[string]string{
		"services:\n  # about a\n  a:\n    command: |\n      x\n\n      # y\n\n  b: {}\n": "services:\n  # about a\n\n  b: {}\n",
		"services:\n  a: {command: x}\n":                     "services:\n",
		"services: {? a : &x ' #', b: {}}":                   "services: {b: {}}",
		"services: {a: {command: '}'}, b: {}}":               "services: {b: {}}",
		"services: {\n b: {}, # keep\n a: {}\n}":             "services: {\n b: {}, # keep\n \n}",
		"services:\n  b:\n    command: |\n      x\n  a: {}":  "services:\n  b:\n    command: |\n      x\n",
		"services:\n  b: {command: \"x\u2028y\"}\n  a: {}\n": "services:\n  b: {command: \"x\u2028y\"}\n",
	} {
		got, err := edit.Delete(path, []byte(before), "a")
		checkFile(t, got, err, after)
	}
}

const stored = `x-base: &base
  dir: app
services:
  a: # the API
    <<: *base
    # Keep this.
    command: 'curl http://u:hunter2@db/ $X' # old
    env:
      MODE: 0755
      API_TOKEN: "s3cret"
      DB_PASSWORD: ${FROM_ELSEWHERE}
    tags: [x] # gone
    healthcheck: {readiness: {headers: {Authorization: Bearer abc}}}
  b: {command: y}
`

const shown = `{"dir":"app","command":"curl http://u:[redacted]@db/ $X","env":{"MODE":"0755","API_TOKEN":"[redacted]","DB_PASSWORD":"${FROM_ELSEWHERE}"},` +
	`"tags":["x"],"healthcheck":{"readiness":{"headers":{"Authorization":"[redacted]"}}}}`

func TestGetMasksSecretsAndUpdateKeepsThem(t *testing.T) {
	got, err := edit.Get(path, []byte(stored), "a")
	checkFile(t, got, err, shown)
	got, err = edit.Update(path, []byte(stored), "a", got)
	checkFile(t, got, err, stored)
}

func TestADefinitionSurvivesAClientThatReadsNumbersAsFloats(t *testing.T) {
	const file = "services:\n  a:\n    env: {GO: 1.20, ID: 1098765432109876543, SHA: 12e45, ONE: 1.0, TINY: 0.0000001, HALF: 0.5, PORT: 80}\n"
	got, err := edit.Get(path, []byte(file), "a")
	checkFile(t, got, err, `{"env":{"GO":"1.20","ID":"1098765432109876543","SHA":"12e45","ONE":"1.0","TINY":"0.0000001","HALF":0.5,"PORT":80}}`)
	var decoded any
	if err := json.Unmarshal(got, &decoded); err != nil {
		t.Fatal(err)
	}
	if got, err = json.Marshal(decoded); err == nil {
		got, err = edit.Update(path, []byte(file), "a", got)
	}
	checkFile(t, got, err, file)
}

func TestGetMasksTheDefaultOfAParameterThatIsPassedAsASecret(t *testing.T) {
	const file = "services:\n  a: {actions: {x: {params: {p: {env: DB_PASSWORD, default: hunter2}, q: {arg: --token=, default: abc}, r: {default: plain}}}}}\n"
	got, err := edit.Get(path, []byte(file), "a")
	checkFile(t, got, err, `{"actions":{"x":{"params":{"p":{"env":"DB_PASSWORD","default":"[redacted]"},`+
		`"q":{"arg":"--token=","default":"[redacted]"},"r":{"default":"plain"}}}}}`)
	got, err = edit.Update(path, []byte(file), "a", got)
	checkFile(t, got, err, file)
}

func TestUpdateTouchesOnlyWhatChanges(t *testing.T) {
	wanted := strings.NewReplacer(`"curl http://u:[redacted]@db/ $X"`, `"one\ntwo\n","tty":true`, `"tags":["x"],`, "", `"0755"`, "1").Replace(shown)
	got, err := edit.Update(path, []byte(stored), "a", []byte(wanted))
	checkFile(t, got, err, strings.NewReplacer(
		"'curl http://u:hunter2@db/ $X' # old\n", "| # old\n      one\n      two\n    tty: true\n", "    tags: [x] # gone\n", "", "0755", "1").Replace(stored))
}

func TestUpdateIgnoresTheOrderOfJSONKeys(t *testing.T) {
	const sorted = `{"command":"curl http://u:[redacted]@db/ $X","dir":"app","env":{"API_TOKEN":"[redacted]","DB_PASSWORD":"${FROM_ELSEWHERE}","MODE":"1"},` +
		`"healthcheck":{"readiness":{"headers":{"Authorization":"[redacted]"}}},"tags":["x"]}`
	got, err := edit.Update(path, []byte(stored), "a", []byte(sorted))
	checkFile(t, got, err, strings.Replace(stored, "0755", "'1'", 1))
}

func TestUpdateKeepsTheNeighboursOfAChange(t *testing.T) {
	const head = "x-base: &base {dir: app, shell: sh, tty: true}\nservices:\n  a:\n"
	for name, c := range map[string]struct{ before, definition, after string }{
		"a block list": {
			"tags:\n- 'x' # one\n- y # two\n# three\n- z\n", `{"tags":["w","x","z","end"]}`,
			"tags:\n- w\n- 'x' # one\n# three\n- z\n- end\n",
		},
		"a flow list": {`tags: [ a, b, "c", d, 'e', f, g ]`, `{"tags":["new","c","mid","e"]}`, `tags: [ new, "c", mid, 'e' ]`},
		"a flow map on several lines": {
			"env: {\n  A: \"x\", # one\n  B: y, # two\n}\n", `{"env":{"A":"x","B":"z","C":3}}`,
			"env: {\n  A: \"x\", # one\n  B: z, C: 3, # two\n}\n",
		},
		"an override of a merged field": {
			"<<: *base\ncommand: x # why\n", `{"dir":"app","shell":"zsh","tty":true,"command":"x"}`,
			"<<: *base\nshell: zsh\ncommand: x # why\n",
		},
		"the loss of a merged field": {"<<: *base\ncommand: x # why\n", `{"dir":"app","command":"x"}`, "dir: app\ncommand: x # why\n"},
		"the last lines of all":      {"command: x # why\ndir: y\ntty: true", `{"command":"x","shell":"sh"}`, "command: x # why\nshell: sh"},
		"a secret that moves": {
			"argv: [curl, 'http://u:hunter2@db/']", `{"argv":["curl","-v","http://u:[redacted]@db/"]}`,
			"argv: [curl, -v, 'http://u:hunter2@db/']",
		},
	} {
		t.Run(name, func(t *testing.T) {
			file := func(lines string) string {
				return head + "    " + strings.Join(slices.Collect(strings.Lines(lines)), "    ")
			}
			got, err := edit.Update(path, []byte(file(c.before)), "a", []byte(c.definition))
			checkFile(t, got, err, file(c.after))
		})
	}
}

func TestUpdateRewritesAServiceThatYAMLReorders(t *testing.T) {
	got, err := edit.Update(path, []byte(stored), "a", []byte("env:\n  API_TOKEN: [redacted]\n  MODE: '0755'\ncommand: z\n"))
	checkFile(t, got, err, "x-base: &base\n  dir: app\nservices:\n  a: # the API\n    env:\n      API_TOKEN: s3cret\n      MODE: 0755\n    command: z\n  b: {command: y}\n")
}

func TestAddInclude(t *testing.T) {
	for before, after := range map[string]string{
		"project: p\n":                           "project: p\ninclude:\n  - path: a b/$$x\n",
		"include:\n- glob: '*' # all\n\nui: {}":  "include:\n- glob: '*' # all\n- path: a b/$$x\n\nui: {}",
		"include:\n    -\n      path: c\nui: {}": "include:\n    -\n      path: c\n    - path: a b/$$x\nui: {}",
		"include: [{path: c}]\n":                 "include: [{path: c}, {path: a b/$$x}]\n",
		"include: ~\n":                           "include:\n  - path: a b/$$x\n",
	} {
		got, err := edit.AddInclude(path, []byte(before), "a b/$x")
		checkFile(t, got, err, after)
		if _, err := edit.AddInclude(path, got, "./a b/$x/"); !errors.Is(err, edit.ErrExists) {
			t.Errorf("adding it again gave %v", err)
		}
	}
}

func TestRefusals(t *testing.T) {
	shared := []byte("x-more: &more {m: {command: x}}\nservices:\n  <<: *more\n  a: &a\n    command: x\n  b: *a\n")
	definition := []byte("command: y")
	errorOf := func(_ []byte, err error) error { return err }
	for name, c := range map[string]struct{ got, want error }{
		"create a taken name":    {errorOf(edit.Create(path, shared, "m", definition)), edit.ErrExists},
		"get a stranger":         {errorOf(edit.Get(path, shared, "z")), edit.ErrNotFound},
		"update a stranger":      {errorOf(edit.Update(path, shared, "z", definition)), edit.ErrNotFound},
		"delete a stranger":      {errorOf(edit.Delete(path, shared, "z")), edit.ErrNotFound},
		"update a used anchor":   {errorOf(edit.Update(path, shared, "a", definition)), edit.ErrUnsafe},
		"delete a used anchor":   {errorOf(edit.Delete(path, shared, "a")), edit.ErrUnsafe},
		"delete a merged one":    {errorOf(edit.Delete(path, shared, "m")), edit.ErrUnsafe},
		"create behind an alias": {errorOf(edit.Create(path, []byte("x-s: &s {}\nservices: *s"), "a", definition)), edit.ErrUnsafe},
		"Process Compose":        {errorOf(edit.Create(path, []byte("processes: {}"), "a", definition)), edit.ErrUnsafe},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestBadDefinitionsAreNamed(t *testing.T) {
	for definition, want := range map[string]string{
		``:                                   "empty",
		`[1]`:                                "must be a map",
		`{"a": 1, "a": 2}`:                   "duplicate key",
		`a: [`:                               "invalid YAML",
		`{"env": {"NEW_KEY": "[redacted]"}}`: "env.NEW_KEY holds [redacted]",
		`{"env": {"API_TOKEN": "Bearer [redacted]"}}`:                     "env.API_TOKEN holds [redacted]",
		`{"command": "curl -u u:[redacted] http://db/"}`:                  "command holds [redacted]",
		`{"command": "wget http://u:[redacted]@elsewhere/"}`:              "command holds [redacted]",
		`{"a":` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + `}`: "nested more than",
	} {
		_, err := edit.Update(path, []byte(stored), "a", []byte(definition))
		if invalid, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(invalid.Error(), want) {
			t.Errorf("%s: got %v, want %q", definition, err, want)
		}
	}
}

func TestNewFileLoadsOnceItHasAService(t *testing.T) {
	const title = "a: $HOME # \"b\"\nc"
	empty := edit.New(title)
	data, err := edit.Create(path, empty, "web", []byte(`{"command": "echo \ud83d\ude00 \/"}`))
	if err != nil {
		t.Fatal(err)
	}
	project, err := load.Load(load.Options{Paths: []string{path}, Overlay: map[string][]byte{path: data}})
	if err != nil || project.Title != title || project.Services[0].Lifecycle.Start.Script != "echo 😀 /" {
		t.Fatalf("%s gave %+v, %v", data, project, err)
	}
	if edit.Revision(data) == edit.Revision(empty) || edit.Revision(empty) != edit.Revision(edit.New(title)) {
		t.Error("the revision does not follow the contents")
	}
}
