package environ_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kranz/translate/config"
	"kranz/translate/environ"
)

func TestWhatASiblingTakesFromDotenv(t *testing.T) {
	const all = "DB=dev OTHER=1 URL=pg://dev"
	server := config.DotenvReader{Service: "web ./serve"}
	for _, c := range []struct {
		name, file, text string
		reader           config.DotenvReader
		inherited        string
		want             string
	}{
		{name: "its names, and those built from them", file: ".env.test", text: "DB=mine", want: "OTHER=1"},
		{name: "the local file", file: ".env.local", text: "DB=mine\nNEW=2", reader: server, want: "DB=mine NEW=2 OTHER=1 URL=pg://mine"},
		{name: "the local file, built on .env", file: ".env.local", text: "NEW=$URL/2\nDB=${DB}2", reader: server, want: "DB=dev2 NEW=pg://dev2/2 OTHER=1 URL=pg://dev2"},
		{name: "the local file, over what is built", file: ".env.local", text: "DB=mine\nURL=own", reader: server, want: "DB=mine OTHER=1 URL=own"},
		{name: "the local file, below the shell", file: ".env.local", text: "DB=mine", reader: server, inherited: "DB=shell", want: "DB=shell OTHER=1 URL=pg://shell"},
		{name: "the local file, for what may be tests", file: ".env.local", text: "DB=mine\nNEW=2", want: "DB=mine OTHER=1 URL=pg://mine"},
		{name: "another mode than the service's", file: ".env.production", text: "DB=x", reader: server, want: all},
		{name: "the mode of every service", file: ".env.development.local", text: "DB=x", reader: server, want: "OTHER=1"},
		{name: "a mode that the service names", file: ".env.staging", text: "DB=x", reader: config.DotenvReader{Service: "web vite --mode staging"}, want: "OTHER=1"},
		{name: "as people save it", file: ".env.test.local", text: "\ufeffexport OTHER = 2\r\n# DB=x\r\nnonsense\r\n", want: "DB=dev URL=pg://dev"},
		{name: "with a value that is not valid here", file: ".env.test", text: "URL=${A:?}", want: "DB=dev OTHER=1"},
		{name: "in the command's directory", file: "web/.env", text: "URL=x", reader: server, want: "DB=dev OTHER=1"},
		{name: "in another directory", file: "api/.env.local", text: "DB=x", want: all},
		{name: "a template", file: ".env.local.example", text: "DB=x", want: all},
		{name: "a backup", file: ".env.bak2", text: "DB=x", want: all},
		{name: "a file of direnv", file: ".envrc", text: "export DB=x", want: all},
		{name: "a name that the definition has", file: ".env.test", text: "DB=x", reader: config.DotenvReader{Names: []string{"DB"}}, want: "DB=dev OTHER=1"},
		{name: "a file that it lists", file: ".env.test", text: "DB=x", reader: config.DotenvReader{Files: []string{".env.test"}}, want: all},
		{name: "a name from the shell", file: ".env.test", text: "OTHER=x", inherited: "OTHER=shell", want: "OTHER=shell DB=dev URL=pg://dev"},
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{".env": "DB=dev\nURL=pg://$DB\nOTHER=1\n", c.file: c.text} {
			path := filepath.Join(dir, name)
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
				t.Fatal("cannot write", path)
			}
		}
		c.reader.Dir = filepath.Join(dir, "web")
		layers := config.Environment{{File: filepath.Join(dir, ".env"), Adjacent: true, Reader: &c.reader}}
		env, err := environ.Resolve(layers, strings.Fields("PYTHONUNBUFFERED=1 "+c.inherited), nil)
		if err != nil || strings.Join(env[1:], " ") != c.want {
			t.Errorf("%s: %q (%v), want %s", c.name, env, err, c.want)
		}
	}
}

func TestOutputThatIsNoDotenvFile(t *testing.T) {
	for output, refused := range map[string]bool{
		"export A=$'1';export B=$'2';":             true,
		"export A=1;export B=2;":                   true,
		"export A=1;\n":                            true,
		"export A=1 B=2\n":                         true,
		"export A='1';export B='2';":               true,
		"SOCK=/tmp/a; export SOCK;\n":              true,
		"direnv: loading .envrc\nA=1\n":            true,
		"justatoken\n":                             true,
		`{"A": "1"}`:                               true,
		"set -x -g 'A' '1';":                       true,
		"":                                         false,
		"# note\nexport A=1\nB = two words\n":      false,
		"CONNECTION=Server=db;Database=shop;\n":    false,
		"export A='x; export y'\nB=\"1\n2\"\nC=\n": false,
	} {
		_, err := environ.ParseOutput(&config.EnvCommand{}, []byte(output), nil)
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), "`env -0`") {
			t.Errorf("%q: %v", output, err)
		}
	}
}

func TestWhichEditsOfASiblingChangeAVariable(t *testing.T) {
	for _, c := range []struct {
		name, file, variable, inherited string
		changes                         bool
	}{
		{"a name that .env has too", "web/.env.local", "DB", "", true},
		{"a name of its own", "web/.env.development", "OWN", "", true},
		{"a name that the shell overrides", "web/.env.local", "OWN", "OWN=shell", false},
		{"a file for tests", "web/.env.test", "DB", "", false},
		{"a file of another directory", "api/.env.local", "DB", "", false},
	} {
		dir := t.TempDir()
		layers := config.Environment{{File: filepath.Join(dir, ".env"), Adjacent: true, Reader: &config.DotenvReader{Dir: filepath.Join(dir, "web")}}}
		digest := func(value string) string {
			for name, text := range map[string]string{".env": "DB=dev\n", c.file: c.variable + "=" + value} {
				path := filepath.Join(dir, name)
				if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
					t.Fatal("cannot write", path)
				}
			}
			e := environ.NewEvaluator(nil)
			return e.Digests(e.Apply(environ.Inherit(strings.Fields(c.inherited)), layers...), layers)[c.variable]
		}
		if changes := digest("one") != digest("two"); changes != c.changes {
			t.Errorf("%s: a change is %v", c.name, changes)
		}
	}
}
