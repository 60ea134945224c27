package load

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"kranz/translate/config"
)

// only returns a file with one service, whose keys may follow its name.
func only(name, keys string) string {
	return fmt.Sprintf("project: %s\nservices:\n  %[1]s: {command: x, %s}\n", name, keys)
}

func TestEachFileKeepsItsOwnContext(t *testing.T) {
	options := tree{
		"kranz.yaml":     only("root", "depends_on: [lib]") + "defaults: {shell: /bin/sh, env: {R: 1}}\ninclude: [{path: lib}, {path: web/Procfile}]",
		".env":           "WHO=root",
		"lib/kranz.yaml": only("lib", "description: $WHO, dir: src") + "version: 2",
		"lib/.env":       "WHO=lib",
		"web/Procfile":   "web: serve",
		"more.yaml":      only("more", ""),
	}.write(t)
	options.Paths = append(options.Paths, "mo*.yaml")
	p := mustLoad(t, options)
	lib := p.Service("lib")
	equal(t, "project", []string{p.Title, p.Version, serviceNames(p)}, []string{"root", "", "root lib web more"})
	equal(t, "lib", []any{lib.Description, lib.Context.Dir, lib.Context.Shell, len(lib.Context.ShownEnv)}, []any{"lib", p.Directory + "/lib/src", "bash", 0})
	var sources []string
	for _, s := range p.Sources {
		sources = append(sources, fmt.Sprint(s.Order, s.Depth, " ", s.DisplayPath, " ", s.Kind, " ", s.Format, " ", s.ParentID == p.Sources[0].ID))
	}
	equal(t, "sources", sources, []string{
		"0 0 kranz.yaml explicit kranz false", "1 1 lib/kranz.yaml nested_include kranz true",
		"2 1 web/Procfile nested_include procfile true", "3 0 more.yaml glob kranz false",
	})
}

func TestIncludes(t *testing.T) {
	for include, want := range map[string][2]string{
		"{glob: 'apps/*'}":                                 {"a nested b", ""},
		"{glob: 'apps/*/kranz.yaml', max_depth: 0}":        {"a", "include_depth_truncated"},
		"{glob: '*.yaml'}, {path: other/nested.yaml}":      {"nested", ""},
		"{path: apps/b}, {path: apps/b/kranz.yml}":         {"b", "source_deduplicated"},
		"{glob: 'links/d*/kranz.yaml'}":                    {"hidden", ""},
		"{discover: {}}":                                   {"a nested b deep", ""},
		"{discover: {root: apps, max_depth: 1}}":           {"a nested b", ""},
		"{discover: {root: links}}":                        {"", ""},
		"{discover: {root: links, follow_symlinks: true}}": {"hidden", ""},
	} {
		p := mustLoad(t, tree{
			"kranz.yaml":                     only("root", "") + "include: [" + include + "]",
			"apps/a/kranz.yaml":              only("a", "") + "include: [{path: ../../other/nested.yaml}]",
			"apps/b/kranz.yml":               only("b", ""),
			"apps/c/deep/kranz.yaml":         only("deep", ""),
			"apps/c/node_modules/kranz.yaml": only("module", ""),
			"vendor/kranz.yaml":              only("vendored", ""),
			".hidden/kranz.yaml":             only("hidden", ""),
			"other/nested.yaml":              only("nested", ""),
			"links/dir":                      "-> ../.hidden",
			"links/loop":                     "-> .",
		}.write(t))
		p.Services = p.Services[1:]
		equal(t, include, [2]string{serviceNames(p), diagnosticCodes(p)}, want)
	}
}

func TestGlobWatchesWhereNewFilesWouldAppear(t *testing.T) {
	p := mustLoad(t, tree{"kranz.yaml": "project: p\ninclude: [{glob: 'apps/*/kranz.yaml'}]", "apps/a/kranz.yaml": only("a", ""), "apps/b/README": ""}.write(t))
	for _, path := range []string{"apps", "apps/b"} {
		if !slices.Contains(p.WatchPaths, filepath.Join(p.Directory, path)) {
			t.Errorf("%s is not in %q", path, p.WatchPaths)
		}
	}
}

func TestBadComposition(t *testing.T) {
	for keys, want := range map[string][2]string{
		"include: [{path: none.yaml}]":            {config.ConfigNotFound, "kranz.yaml:4:18: "},
		"include: [{path: empty}]":                {config.ConfigNotFound, "has no configuration file"},
		"include: [{discover: {root: none}}]":     {config.ConfigNotFound, "is not a directory"},
		"overrides: [none.yaml]":                  {config.ConfigNotFound, "none.yaml does not exist"},
		"include: [{path: 'https://x/y.yaml'}]":   {config.InvalidConfig, "is a URL"},
		"include: [{glob: 'none/*'}]":             {config.GlobEmpty, `matches "none/*"`},
		"include: [{path: a, glob: b}]":           {config.InvalidConfig, "exactly one of"},
		"include: [{path: loop.yaml}]":            {config.IncludeCycle, "kranz.yaml -> loop.yaml -> kranz.yaml"},
		"overrides: [loop.yaml]":                  {config.InvalidConfig, `loop.yaml:1:1: an override or protected patch cannot hold "include"`},
		"protected: {services: {ap: {tty: 1}}}":   {config.InvalidConfig, `protected names unknown service "ap". Did you mean "api"?`},
		"include: [{path: bossy.yaml}]":           {config.InvalidConfig, "reaches only services and action_groups"},
		"protected: {services: {api: {tags: x}}}": {config.InvalidConfig, "expected a list"},

		"protected: {services: {api: {actions: {x: {run: x}}}}}": {config.InvalidConfig, "from a list to a single value"},
	} {
		refused(t, tree{
			"kranz.yaml":   only("api", "actions: {x: {run: [x]}}") + keys,
			"loop.yaml":    "include: [{path: kranz.yaml}]",
			"bossy.yaml":   "protected: {project: mine}",
			"empty/README": "",
		}.write(t), want[0], want[1])
	}
}

func TestClashingNamesAreQualified(t *testing.T) {
	files := tree{
		"kranz.yaml":           only("root", "depends_on: [cart/api, job]") + "include: [{glob: '*/**/*.yaml'}]",
		"cart/kranz.yaml":      only("api", "") + "  job: {command: x, depends_on: [api]}",
		"eu/users/kranz.yaml":  only("api", ""),
		"us/users/kranz.yaml":  only("api", ""),
		"us/users/second.yaml": only("api", ""),
	}
	options := files.write(t)
	p := mustLoad(t, options)
	equal(t, "names", serviceNames(p), "root cart/api job eu/users/api us/users/api@1 us/users/api@2")
	equal(t, "own file first", p.Service("job").DependsOn[0].Service, "cart/api")
	equal(t, "diagnostics", diagnosticCodes(p), "display_name_qualified")

	options.Paths = []string{"cart"}
	equal(t, "the id when loaded alone", mustLoad(t, options).Service("api").ID, p.Service("cart/api").ID)

	files["kranz.yaml"] = only("root", "depends_on: [api]") + "include: [{path: cart}, {path: eu/users}]"
	refused(t, files.write(t), config.InvalidConfig, `depends on "api", which is ambiguous. Write one of cart/api, users/api.`)
}

func TestNamesAsKranzOrgQualifiesThemResolve(t *testing.T) {
	options := tree{
		"kranz.yaml": only("api", "depends_on: [apps/mail, mail/mail, tools/mail, users/api, eu/users/api, us/users/api]") + `
  web: {command: x, depends_on: [api@1], before_start: [{group: apps/db, action: x}]}
include: [{glob: '*/**/kranz.yaml'}]
protected: {services: {apps/mail: {description: protected}}}`,
		"apps/mail/kranz.yaml": only("mail", ""),
		"apps/db/kranz.yaml":   "action_groups: {db: {actions: {x: {command: x}}}}",
		"tools/kranz.yaml":     only("mail", "") + "action_groups: {db: {actions: {x: {command: x}}}}",
		"eu/users/kranz.yaml":  only("api", ""),
		"us/users/kranz.yaml":  only("api", ""),
		"local.yaml":           "services: {apps/mail: {tags: [patched]}}",
	}.write(t)
	options.Overrides = []string{"local.yaml"}
	p := mustLoad(t, options)
	equal(t, "names", serviceNames(p), "shop/api web mail/mail eu/users/api tools/mail us/users/api")
	var dependencies []string
	for _, d := range slices.Concat(p.Services[0].DependsOn, p.Service("web").DependsOn) {
		dependencies = append(dependencies, d.Service)
	}
	equal(t, "dependencies", dependencies, []string{"mail/mail", "tools/mail", "eu/users/api", "us/users/api", "shop/api"})
	equal(t, "prerequisite", p.Service("web").BeforeStart[0].Action, "db/db/x")
	mail := p.Service("mail/mail")
	equal(t, "mail", []any{mail.Alias, mail.Description, mail.Tags}, []any{"apps/mail", "protected", []string{"patched"}})
	equal(t, "a name that both give", p.Service("tools/mail").Alias, "")
}

func TestOurQualifiedNameBeatsAnAlias(t *testing.T) {
	p := mustLoad(t, tree{
		"kranz.yaml":            only("root", "depends_on: [apps/mail]") + "include: [{path: apps/mail}, {path: tools/apps}]",
		"apps/mail/kranz.yaml":  only("mail", ""),
		"tools/apps/kranz.yaml": only("mail", ""),
	}.write(t))
	equal(t, "the dependency", p.Service(p.Services[0].DependsOn[0].Service).Context.Dir, p.Directory+"/tools/apps")
}

func TestThemeNamesOfKranzOrgLoad(t *testing.T) {
	for written, want := range map[string]string{"rose-pine": "rose-pine", "GitHub-Light": "github-light", "default": "kranz"} {
		p := mustLoad(t, inMemory(only("a", "")+"ui: {theme: "+written+"}"))
		equal(t, written, p.UI.Theme+diagnosticCodes(p), want)
	}
}

func TestAFileKeepsThePortVariablesOfItsOwnServices(t *testing.T) {
	part := func(port string) string {
		return "project: x\nservices:\n  db: {command: x, ports: [" + port + "]}\n  api" + port + ": {command: x, env: {U: $KRANZ_PORT_DB}}\n"
	}
	p := mustLoad(t, tree{"kranz.yaml": "project: p\ninclude: [{path: a}, {path: b}]", "a/kranz.yaml": part("81"), "b/kranz.yaml": part("82"),
		"a/.env": "D=$KRANZ_PORT_DB", "b/.env": "D=$KRANZ_PORT_DB"}.write(t))
	for _, port := range []string{"81", "82"} {
		equal(t, "the port", valueAtStart(t, p, p.Service("api"+port).Context, "U"), port)
		equal(t, "the port in .env", valueAtStart(t, p, p.Service("api"+port).Context, "D"), port)
	}
}

func TestTheRunNumberInArgvIsRemarkedOn(t *testing.T) {
	equal(t, "the diagnostics", diagnosticCodes(mustLoad(t, withAction(`argv: [echo, "out-$KRANZ_RUN.log"]`))), "run_unknown")
}

func TestPatches(t *testing.T) {
	options := tree{
		"kranz.yaml": `
project: p
defaults: {env: {D: default, GONE: default}}
overrides: [local/first.yaml]
include: [{path: lib}]
protected: {services: {lib: {env: {P: root}}}}
services:
  api:
    command: old
    tags: [a, b]
    description: old
    env: {KEEP: 1, DROP: 1}
    healthcheck: {readiness: {type: tcp}}
    watch: {paths: [x]}
  doomed: {command: x}
`,
		".env":             "WHO=base",
		"local/.env":       "WHO=local",
		"local/first.yaml": "services:\n  api: {lifecycle: {start: {command: new}}, dir: ., tags: [$WHO], description: null, healthcheck: {}, watch: {}, env: {DROP: null, W: $WHO}}",
		"lib/kranz.yaml":   only("lib", "env: {P: own, Q: own}") + "protected: {services: {lib: {env: {P: lib, Q: lib}}}}",
		"cli.yaml":         "project: Patched\nservices: {doomed: null, lib: {env: {P: cli, Q: cli, R: cli}}, api: {env: {GONE: null}}, added: {command: x, depends_on: [api]}}",
	}.write(t)
	options.Overrides = []string{"cli.yaml"}
	p, origins, err := LoadWithProvenance(options)
	if err != nil {
		t.Fatal(err)
	}
	api := p.Service("api")
	equal(t, "project", []string{p.Title, serviceNames(p), diagnosticCodes(p)}, []string{"Patched", "api lib added", "override_applied"})
	equal(t, "api", []any{api.Lifecycle.Start.Script, api.Context.Dir, api.Tags, api.Description, api.Readiness == nil, api.Watch == nil},
		[]any{"new", p.Directory + "/local", []string{"local"}, "", true, true})
	equal(t, "api's env", fmt.Sprint(api.Context.ShownEnv), "[{D default} {KEEP 1} {W local}]")
	equal(t, "at start", valueAtStart(t, p, api.Context, "W")+" "+valueAtStart(t, p, api.Context, "WHO"), "local base")
	equal(t, "lib's env", fmt.Sprint(p.Service("lib").Context.ShownEnv), "[{P root} {Q lib} {R cli}]")
	for _, want := range []Origin{
		{"project", "cli.yaml", ""}, {"services.api.tags", "local/first.yaml", "api"}, {"services.api.env.D", "kranz.yaml", ""},
		{"services.lib.env.P", "kranz.yaml", "lib"}, {"services.lib.env.Q", "lib/kranz.yaml", "lib"}, {"services.lib.env.R", "cli.yaml", "lib"},
	} {
		if !slices.Contains(origins, want) {
			t.Errorf("%v is not in %v", want, origins)
		}
	}
}

func TestLinkedRootFileKeepsItsCheckout(t *testing.T) {
	options := tree{"one/kranz.yaml": "-> ../shared.yaml", "shared.yaml": only("a", ""), "alias": "-> one"}.write(t)
	options.Paths = []string{"alias/kranz.yaml"}
	p := mustLoad(t, options)
	dir, err := RootDirectory(options)
	if err != nil {
		t.Fatal(err)
	}
	one := options.Directory + "/one"
	equal(t, "paths", []string{dir, p.Directory, p.Services[0].Context.Dir, p.Sources[0].Path}, []string{one, one, one, options.Directory + "/shared.yaml"})
}
