package scaffold

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/foreign"
)

// packages detects the packages in dirs, and the members of their workspaces.
func (d *detector) packages(dirs []string) error {
	manifests, err := readManifests(dirs)
	if err != nil {
		return err
	}
	byDir := map[string]*manifest{}
	for _, m := range manifests {
		byDir[m.dir()] = m
	}
	// The root comes last: what its scripts are for depends on what else there is.
	if len(manifests) > 0 && manifests[0].dir() == d.root {
		manifests = append(manifests[1:], manifests[0])
	}
	apps, byName := make([]*app, len(manifests)), map[string]*app{}
	for i, m := range manifests {
		manager, lock := m.manager(byDir)
		p := nodePackage{detector: d, manifest: m, manager: manager, lock: lock}
		apps[i] = p.detect()
		byName[lenient[string](m.Name)] = apps[i]
	}
	for i, m := range manifests {
		for _, name := range m.dependencies() {
			if library := byName[name]; library != nil && library != apps[i] {
				apps[i].libraries = append(apps[i].libraries, library)
			}
		}
	}
	return nil
}

// nodePackage is one package in the course of detection.
type nodePackage struct {
	*detector
	manifest *manifest
	manager  packageManager
	lock     string
	app      *app
}

func (p *nodePackage) detect() *app {
	dir := p.manifest.dir()
	isAlone := dir == p.root && !slices.ContainsFunc(p.apps, func(a *app) bool { return len(a.servers) > 0 })
	p.app = p.newApp(dir, otherPackage)
	p.app.settings = readSources(dir, manifestName, "prisma/schema.prisma", "*.config.[jt]s", "*.config.[cm][jt]s", "proxy.conf.json")

	// A script that runs the other programs would start each a second time.
	isAboveOthers := !isAlone && (dir == p.root || p.isWorkspaceRoot())
	candidates := slices.DeleteFunc(slices.Clone(p.manifest.Scripts), func(s script) bool {
		return !s.isLongRunning() || isAboveOthers && s.runsOthers()
	})
	if usual := p.manifest.Scripts.usual(); isAboveOthers && usual != nil && usual[0].runsOthers() {
		p.note(p.manifest.path, 0, "", "the script %q is not started, since it seems to start the other services", usual[0].name)
	}
	enabled := candidates.usual()
	if enabled == nil && isAlone {
		enabled = candidates
	}
	p.addMigration()
	actions := mapping()
	for _, s := range p.manifest.Scripts {
		if len(p.services) > config.MaxServices {
			break // tree refuses the result
		}
		isEnabled := slices.Contains(enabled, s)
		switch {
		case !s.isLongRunning():
			set(actions, s.name, mapping(text("command"), text(foreign.Script(p.manager.run(s, "")))))
		case dir == p.root:
			p.addServer(s, s.name).Disabled = !isEnabled
		case isEnabled && len(enabled) == 1:
			p.addServer(s, p.serverNames(dir)...)
		case isEnabled:
			p.addServer(s, dirName(dir)+"-"+config.Slug(s.name))
		}
	}
	p.addActions(actions)
	return p.app
}

func (p *nodePackage) isWorkspaceRoot() bool {
	patterns, _ := p.manifest.workspacePatterns() // readManifests has had the error
	return len(patterns) > 0
}

// addActions gives the root's scripts a group, and those of another package to its service.
func (p *nodePackage) addActions(actions *yaml.Node) {
	switch {
	case len(actions.Content) == 0:
	case p.app.dir == p.root:
		p.scripts, p.scriptsApp = actions, p.app
	case len(p.app.servers) > 0:
		p.app.servers[0].Actions = actions
	}
}

// installTask returns the task that gives a new checkout its node_modules. With no
// lock file there is none, since an install would write one.
func (p *nodePackage) installTask() *service {
	return p.install(p.lock, p.manager.install)
}

func (p *nodePackage) addMigration() {
	command := ""
	if i := slices.IndexFunc(p.manifest.Scripts, script.isMigration); i >= 0 && !p.manifest.Scripts[i].runsOthers() {
		command = p.manager.run(p.manifest.Scripts[i], "")
	} else if isFile(filepath.Join(p.app.dir, "prisma/migrations/migration_lock.toml")) {
		// `migrate dev` asks questions, and offers to reset the database.
		command = p.manager.exec + " prisma migrate deploy"
	} else {
		return
	}
	install := p.installTask()
	p.app.migration = p.addTask(p.app.dir, command, "migrate")
	p.app.migration.dependOn(install)
}

func (p *nodePackage) addServer(s script, names ...string) *service {
	install := p.installTask()
	known, flags := s.server(), ""
	if known != nil && !known.fixed {
		flags = known.flags
	}
	server := p.add(p.app.dir, p.manager.run(s, flags), names...)
	server.dependOn(install)
	p.app.servers = append(p.app.servers, server)
	if known == nil {
		if port := p.manifest.Scripts.ownPort(s); port != 0 {
			p.noteFixedPort(server, s, port)
		} else {
			p.offerPort(server, s)
		}
		return server
	}
	p.app.kind = frontEnd
	server.serveHTTP(cmp.Or(known.ownPort, p.configuredPort(known), known.port))
	if known.fixed {
		server.fixPort(0)
		p.noteFixedPort(server, s, known.ownPort)
	}
	return server
}

func (p *nodePackage) noteFixedPort(server *service, s script, port int) {
	p.note(p.manifest.path, 0, "Have it listen on $PORT, and give "+server.name+" the port "+autoPort(port)+".",
		"the script %q has the port %d in every checkout", s.name, port)
}

var (
	portSetting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bserver:\s*\{[^{}]*?\bport:\s*(\d+)`) })
	portDefault = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(?:^(?:export )?PORT\s*=|env\.PORT\b[^\n|?]*(?:\|\||\?\?))\s*["']?(\d+)`)
	})
)

// configuredPort returns the port that Vite's configuration names, or 0.
func (p *nodePackage) configuredPort(known *serverScript) int {
	if known.commands[0] != "vite" {
		return 0
	}
	return parsePort(firstGroup(portSetting(), joinSources(readSources(p.app.dir, "vite.config.*"))))
}

// offerPort gives PORT to a program that seems to read it. The port is not
// declared, so that a wrong guess does not keep the service from being ready.
func (p *nodePackage) offerPort(server *service, s script) {
	compiles := among(strings.Fields(s.command), "tsc", "tsup", "babel", "esbuild", "rollup", "webpack", "postcss", "sass", "tailwindcss") &&
		!among(letterWords(s.command), "node", "nodemon")
	if compiles || s.runsOthers() || among(letterWords(s.name), "test", "worker", "css") {
		return
	}
	sources := readSources(p.app.dir, ".env", ".env.example", "server.*[jt]s", "index.*[jt]s", "app.*[jt]s",
		"src/server.*[jt]s", "src/index.*[jt]s", "src/main.*[jt]s", "src/app.*[jt]s", "bin/www")
	usual := parsePort(firstGroup(portDefault(), joinSources(sources)))
	if usual == 0 && among(p.manifest.dependencies(), "express", "fastify", "koa", "hono", "@nestjs/core") {
		usual = 3000
	}
	if usual != 0 {
		server.OfferedPort = autoPort(usual)
		server.usualPorts = []int{usual}
	}
}

// firstGroup returns what a pattern's first group holds at its first match, or "".
func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
