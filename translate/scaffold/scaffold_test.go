package scaffold_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/translate/scaffold"
)

type files map[string]string

// checkout returns a directory named shop that holds these files.
func checkout(t *testing.T, all files) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "shop")
	must(t, os.MkdirAll(filepath.Join(dir, ".git"), 0o700))
	for name, content := range all {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func propose(t *testing.T, o scaffold.Options) scaffold.Proposal {
	t.Helper()
	p, err := scaffold.Propose(o)
	must(t, err)
	return p
}

func check[T any](t *testing.T, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func checkCode(t *testing.T, err error, code, message string) {
	t.Helper()
	if refusal, ok := errors.AsType[*config.Error](err); !ok || refusal.Code != code || !strings.Contains(err.Error(), message) {
		t.Errorf("got %#v, want %s with %q", err, code, message)
	}
}

func TestOneCommand(t *testing.T) {
	p := propose(t, scaffold.Options{Directory: checkout(t, files{"Procfile": "a: b"}), Name: "$5 Shop", Command: "echo $HOME: #1"})
	check(t, string(p.Content), "project: $$5 Shop\n\nservices:\n  app:\n    command: 'echo $HOME: #1'\n")
	check(t, p.Project.Title, "$5 Shop")
}

func TestConversionMeansTheSameAndCopiesNoValue(t *testing.T) {
	const secret, port = "hunter2", "4321"
	for name, content := range map[string]string{
		"Procfile": "web: rails s -p $PORT --key \"$API_KEY\" $$_x\njobs: echo 'a: b' # c\n",
		"process-compose.yaml": `
environment: [URL=http://u:${API_KEY}@db]
processes:
  db:
    command: |
      for i in 1 2; do
        echo $$i ${INHERITED}
      done
    is_daemon: true
    shutdown: {command: ./stop}
  web:
    entrypoint: [./web, "${API_KEY}"]
    working_dir: ${INHERITED}
    replicas: 2
    depends_on: [db]
    readiness_probe: {http_get: {port: "${PORT}{{.PC_REPLICA_NUM}}"}}
  console: {command: psql, is_foreground: true}
`,
	} {
		dir := checkout(t, files{name: content, ".env": "API_KEY=" + secret + "\nPORT=" + port})
		environ := []string{"INHERITED=" + secret}
		p := propose(t, scaffold.Options{Directory: dir, From: name, Environ: environ})
		check(t, p.Source, filepath.Join(dir, name))
		if text := string(p.Content); strings.Contains(text, secret) || strings.Contains(text, port) {
			t.Errorf("a value was copied:\n%s", text)
		}
		want, err := load.Load(load.Options{Directory: dir, Paths: []string{name}, Inherited: func(string) []string { return environ }})
		must(t, err)
		check(t, p.Project, want,
			cmpopts.IgnoreFields(config.Project{}, "Format", "Sources", "WatchPaths", "Secrets"),
			cmpopts.IgnoreFields(config.Service{}, "ID", "SourceID", "SourcePath"),
			cmpopts.IgnoreFields(config.Group{}, "ID"), cmpopts.IgnoreFields(config.Action{}, "OwnerID"))
	}
}

func TestSourceInAnotherDirectoryKeepsItsPlaceAndDotenv(t *testing.T) {
	dir := checkout(t, files{"ops/stack.yml": "processes: {a: {command: x, log_location: y}, b: {command: x, working_dir: sub}}", "ops/.env": "A=1"})
	p := propose(t, scaffold.Options{Directory: dir, From: "ops/stack.yml"})
	check(t, string(p.Content), `project: shop

services:
  a:
    command: x
    null_stdin: true
    dir: ops
    env_files: [.env]

  b:
    command: x
    dir: ops/sub
    null_stdin: true
    env_files: [../.env]
`)
	check(t, len(p.Diagnostics), 2)
}

func TestPackageManager(t *testing.T) {
	for _, c := range []struct{ lock, declared, want string }{
		{"README", "", "npm"}, {"yarn.lock", "", "yarn"}, {"web/bun.lock", "", "bun"}, {"web/package-lock.json", "", "npm"},
		{"yarn.lock", "pnpm@9.0.0", "pnpm"}, {"yarn.lock", "rm -r@1", "yarn"},
	} {
		dir := checkout(t, files{c.lock: "", "web/package.json": `{"packageManager": "` + c.declared + `", "scripts": {"dev": "x"}}`})
		p := propose(t, scaffold.Options{Directory: filepath.Join(dir, "web")})
		check(t, p.Project.Service("dev").Lifecycle.Start.Script, c.want+" run dev")
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		files         files
		options       scaffold.Options
		code, message string
	}{
		{nil, scaffold.Options{}, scaffold.MissingCommand, "no Procfile"},
		{nil, scaffold.Options{Service: "a"}, scaffold.MissingCommand, "--command"},
		{files{"package.json": "{}"}, scaffold.Options{From: "package.json"}, scaffold.MissingCommand, "no scripts"},
		{nil, scaffold.Options{From: "Procfile"}, scaffold.SourceNotFound, "does not exist"},
		{nil, scaffold.Options{From: "Procfile", Command: "x"}, scaffold.InvalidArguments, "cannot go with"},
		{files{"p": "a: b"}, scaffold.Options{From: "p", OutputFile: "./p"}, scaffold.InvalidArguments, "its own source"},
		{nil, scaffold.Options{From: "."}, scaffold.MissingCommand, "no Procfile"},
		{files{"Procfile": "a: b\nc"}, scaffold.Options{}, scaffold.InvalidSource, "Procfile:2:1"},
		{files{"package.json": "{"}, scaffold.Options{}, scaffold.InvalidSource, "not a valid package.json"},
		{files{"k.yaml": "project: a"}, scaffold.Options{From: "k.yaml"}, scaffold.InvalidSource, "not a Process Compose file"},
		{files{"process-compose.yml": "processes:\n  a: {command: x, depends_on: [b]}"}, scaffold.Options{}, scaffold.InvalidSource, "process-compose.yml:2:32"},
		{nil, scaffold.Options{Service: "a\nb", Command: "x"}, config.InvalidConfig, "control character"},
	} {
		c.options.Directory = checkout(t, c.files)
		_, err := scaffold.Propose(c.options)
		checkCode(t, err, c.code, c.message)
	}
}

func TestWriteReplacesOnlyByForce(t *testing.T) {
	dir := filepath.Join(checkout(t, nil), "new")
	first := propose(t, scaffold.Options{Directory: dir, Command: "one"})
	second := propose(t, scaffold.Options{Directory: dir, Command: "two"})
	holds := func(path string, p scaffold.Proposal, mode os.FileMode) {
		t.Helper()
		content, err := os.ReadFile(path)
		must(t, err)
		info, err := os.Stat(path)
		must(t, err)
		check(t, string(content), string(p.Content))
		check(t, info.Mode(), mode)
	}
	must(t, first.Write(false))
	checkCode(t, second.Write(false), scaffold.FileExists, "--force")
	holds(first.Path, first, 0o600)

	target := filepath.Join(dir, "real.yaml")
	must(t, errors.Join(os.Rename(first.Path, target), os.Symlink(target, first.Path), os.Chmod(target, 0o644)))
	must(t, second.Write(true))
	holds(target, second, 0o644)
	left, err := os.ReadDir(dir)
	must(t, err)
	check(t, len(left), 2)
}

func TestProcessComposeTakesItsSettingsFromTheShellAndNotFromDotenv(t *testing.T) {
	dir := checkout(t, files{
		"process-compose.yaml": "processes:\n  a: {command: sleep 1}\n",
		".env":                 "COMPOSE_SHELL=sh\n",
	})
	check(t, propose(t, scaffold.Options{Directory: dir}).Project.Service("a").Context.Shell, "bash")
	check(t, propose(t, scaffold.Options{Directory: dir, Environ: []string{"COMPOSE_SHELL=zsh"}}).Project.Service("a").Context.Shell, "zsh")
}
