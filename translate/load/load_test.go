package load

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"kranz/translate/config"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, so -rapid.seed still overrides this.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// tree is files by path. A content of "-> TARGET" makes a link.
type tree map[string]string

// write puts the files in a new directory named shop, and returns options for its kranz.yaml.
func (files tree) write(t testing.TB, inherited ...string) Options {
	t.Helper()
	dir := filepath.Join(RealPath(t.TempDir()), "sh[o]p", "shop")
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte(content), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return Options{Directory: dir, Paths: []string{"kranz.yaml"}, Inherited: func(string) []string { return inherited }}
}

// inMemory returns options for a project that is one file and needs no disk.
func inMemory(text string, inherited ...string) Options {
	const path = "/no-such-directory/kranz.yaml"
	return Options{Paths: []string{path}, Overlay: map[string][]byte{path: []byte(text)}, Inherited: func(string) []string { return inherited }}
}

func mustLoad(t testing.TB, options Options) *config.Project {
	t.Helper()
	project, err := Load(options)
	if err != nil {
		t.Fatal(err)
	}
	return project
}

// refused checks that loading fails with this code and exactly one fault for each text.
func refused(t *testing.T, options Options, code string, want ...string) {
	t.Helper()
	_, err := Load(options)
	refusal, ok := errors.AsType[*config.Error](err)
	if !ok || refusal.Code != code || len(refusal.Faults) != len(want) {
		t.Errorf("got %v\nwant %s: %q", err, code, want)
		return
	}
	for i, fault := range refusal.Faults {
		if !strings.Contains(fault.String(), want[i]) {
			t.Errorf("got %s\nwant %s", fault, want[i])
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func serviceNames(p *config.Project) string {
	var names []string
	for _, s := range p.Services {
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}

func diagnosticCodes(p *config.Project) string {
	var codes []string
	for _, d := range p.Diagnostics {
		codes = append(codes, d.Code)
	}
	return strings.Join(slices.Compact(codes), " ")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, clean := range map[string]string{
		"kranz.yaml":           "project: Café\nservices:\n  thé:\n    command: echo \"é $X\"\n    ports: [${P}]\n    env:\n      N: 010\n",
		"Procfile":             "web: echo \"é $X\"\njob: work\n",
		"process-compose.yaml": "processes:\n  thé:\n    command: echo é\n    environment:\n      - N=${P}\n",
	} {
		options := tree{name: clean, ".env": "P=8080\n"}.write(t)
		options.Paths = []string{name}
		want := mustLoad(t, options)
		for variant, save := range map[string]func(string) string{
			"BOM":              func(s string) string { return "\uFEFF" + s },
			"CRLF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
			"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
			"trailing spaces":  func(s string) string { return strings.ReplaceAll(s, "\n", " \t\n") },
			"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
		} {
			options.Overlay = map[string][]byte{
				filepath.Join(options.Directory, name):   []byte(save(clean)),
				filepath.Join(options.Directory, ".env"): []byte(save("P=8080\n")),
			}
			equal(t, name+" with "+variant, mustLoad(t, options), want)
		}
	}
}

// stack returns a project of n services that use ports, references and actions.
func stack(n int) string {
	var text strings.Builder
	text.WriteString("project: stack\ndefaults: {env: {PATH: \"./bin:$PATH\"}}\nservices:\n  s0: {command: run, ports: [20000]}\n")
	for i := 1; i < n; i++ {
		fmt.Fprintf(&text, `  s%d:
    command: ./serve --port $PORT
    ports: [auto]
    depends_on: [s%d]
    env: {UPSTREAM: "http://localhost:$KRANZ_PORT_S%[2]d"}
    healthcheck: {readiness: {type: http, url: "http://localhost:$PORT/"}}
    actions: {migrate: {command: ./migrate}}
    before_start: [{action: migrate}]
`, i, i-1)
	}
	return text.String()
}

func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestMemoryGrowsLinearly(t *testing.T) {
	cost := func(n int) uint64 {
		options := tree{"kranz.yaml": stack(n), ".env": "A=$PATH\n"}.write(t, "PATH=/bin")
		return allocated(func() { mustLoad(t, options) })
	}
	if small, large := cost(100), cost(1000); large > 12*small {
		t.Errorf("100 services allocate %d bytes and 1,000 allocate %d", small, large)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			options := tree{"kranz.yaml": stack(n), ".env": "A=$PATH\n"}.write(b, "PATH=/bin")
			b.ReportAllocs()
			for b.Loop() {
				mustLoad(b, options)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	refused(t, inMemory(stack(1001)), config.InvalidConfig, "kranz.yaml:3:1: the project has more than 1,000 services")
	refused(t, tree{"kranz.yaml": stack(600) + "include: [{path: b.yaml}]", "b.yaml": stack(600)}.write(t),
		config.InvalidConfig, "b.yaml:3:1: the project has more than 1,000 services")

	deep := tree{"kranz.yaml": "project: p\ninclude: [{path: 1.yaml}]"}
	for i := 1; i < 40; i++ {
		deep[fmt.Sprintf("%d.yaml", i)] = fmt.Sprintf("include: [{path: %d.yaml}]", i+1)
	}
	refused(t, deep.write(t), config.InvalidConfig, "32.yaml:1:18: includes are nested more than 32 deep")

	huge := tree{"kranz.yaml": ""}.write(t)
	if err := os.Truncate(filepath.Join(huge.Directory, "kranz.yaml"), 1<<32); err != nil {
		t.Fatal(err)
	}
	if used := allocated(func() { refused(t, huge, config.InvalidConfig, "larger than 4 MiB") }); used > 32<<20 {
		t.Errorf("refusing a 4 GiB file allocated %d bytes", used)
	}

	var variables strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&variables, "V%d: x, ", i)
	}
	wide := strings.Replace(stack(300), `PATH: "./bin:$PATH"`, variables.String(), 1)
	refused(t, inMemory(wide), config.InvalidConfig, "more than 1,000,000 entries")
}

// checkAnyFile holds what is true of any input: it loads or has placed faults.
func checkAnyFile(t rapid.TB, text string) {
	project, _, err := LoadWithProvenance(inMemory(text, "A=1", "HOME=/no-such-directory"))
	if refusal, ok := errors.AsType[*config.Error](err); err != nil && (!ok || len(refusal.Faults) == 0) {
		t.Fatalf("%q gives the bare error %v", text, err)
	}
	if err != nil {
		return
	}
	for _, s := range project.Services {
		if s.Supervision == config.Process && s.Lifecycle.Start == nil {
			t.Fatalf("%q gives a process with no command", text)
		}
		for _, dependency := range s.DependsOn {
			if project.Service(dependency.Service) == nil {
				t.Fatalf("%q gives a dangling dependency", text)
			}
		}
	}
}

func everyKey(t testing.TB) string {
	data, err := os.ReadFile("../describe/testdata/shop/kranz.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Replace(string(data), "overrides: [local.yaml]", "protected: {services: {api: {env: {LOG: null}, command: x}}}", 1)
}

func TestDamagedFilesLoadOrAreRefused(t *testing.T) {
	lines := strings.Split(everyKey(t), "\n")
	junk := rapid.SampledFrom([]string{"", "null", "[]", "{}", "[null]", "[[x]]", "{x: y}", "-1", `""`, "$A", "${", "api", "auto"})
	rapid.Check(t, func(t *rapid.T) {
		damaged := slices.Clone(lines)
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(lines)-1), 1, 3).Draw(t, "lines") {
			if colon := strings.LastIndex(damaged[i], ": "); colon >= 0 {
				open := damaged[i][:colon]
				damaged[i] = open + ": " + junk.Draw(t, "value") + strings.Repeat("}", strings.Count(open, "{")-strings.Count(open, "}"))
			}
		}
		checkAnyFile(t, strings.Join(damaged, "\n"))
	})
}

func TestAVariableCannotChangeTheFile(t *testing.T) {
	const file = "project: p\nservices:\n  a: {command: x, description: ${V}}"
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.RuneFrom([]rune("a$:{}[],#\"'\n &*é"))).Draw(t, "value")
		project, err := Load(inMemory(file, "V="+value))
		if err != nil || len(project.Services) != 1 || project.Services[0].Description != value {
			t.Fatalf("got %+v, %v", project, err)
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(everyKey(f))
	f.Add(stack(3))
	f.Add("project: p\nx-a: &a {command: x}\nservices: {a: {<<: *a, ports: [${A}]}, b: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		// These keys would send the fuzzer through the machine's own files.
		if !slices.ContainsFunc([]string{"include", "overrides", "extends"}, func(key string) bool { return strings.Contains(text, key) }) {
			checkAnyFile(t, text)
		}
	})
}
