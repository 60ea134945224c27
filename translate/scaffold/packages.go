package scaffold

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/foreign"
	"kranz/units/lists"
)

// packageManager is npm or one of its kind.
type packageManager struct {
	name string
	// locks are the names of its lock file.
	locks []string
	// install follows the lock file and leaves it as it is, and exec runs an installed program.
	install, exec string
	// output is what only an install makes, where that is known: a running Vite makes node_modules itself again.
	output string
}

var packageManagers = []packageManager{
	{"pnpm", []string{"pnpm-lock.yaml"}, "pnpm install --frozen-lockfile", "pnpm exec", "node_modules/.modules.yaml"},
	{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn run", "node_modules/.yarn-integrity"},
	{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun run", "node_modules"},
	// `npm ci` refuses a lock file that lags behind package.json, as many do.
	{"npm", []string{"package-lock.json"}, "npm install --no-save", "npx --no", "node_modules/.package-lock.json"},
}

// packageManager goes by the word of the package or its workspace, and then by the nearest lock file.
// Among several lock files, of which one is often stale, it takes that of the README's install.
func (a *app) packageManager() packageManager {
	declared := lenient[string](cmp.Or(a.workspace, a).manifest.PackageManager)
	locks := slices.Concat(lists.Map(packageManagers, func(m packageManager) []string { return m.locks })...)
	lock := nearest(a.dir, append(locks, pnpmWorkspace)...)
	documented := cmp.Or(a.workspace, a).documented("(" + scriptRunners + ") (install|i|ci)")
	hasLock := func(m packageManager) bool {
		return strings.HasPrefix(documented, m.name) && firstFile(a.dir, m.locks...) != ""
	}
	if !slices.ContainsFunc(packageManagers, hasLock) {
		documented = ""
	}
	for _, clue := range []string{declared, documented, filepath.Base(lock)} {
		if i := slices.IndexFunc(packageManagers, func(known packageManager) bool { return strings.HasPrefix(clue, known.name) }); i >= 0 {
			return packageManagers[i]
		}
	}
	return packageManagers[len(packageManagers)-1]
}

// run returns the shell text that runs a script with further arguments.
func (p packageManager) run(script, arguments string) string {
	// npm keeps for itself what comes before --, and the others would pass the -- on.
	if p.name == "npm" && arguments != "" {
		arguments = "-- " + arguments
	}
	return strings.TrimSpace(p.name + " run " + config.QuoteWords([]string{script}) + " " + arguments)
}

// firstScript returns the first of the names that package.json has a script for, or "".
func (a *app) firstScript(names ...string) string {
	return cmp.Or(lists.Filter(names, func(name string) bool { return a.declared[npm][name] != "" })...)
}

// addPackageServer adds the script that starts a package for development.
// Where the README has one for the server, and another script is only the client's, it adds those two.
func (d *detector) addPackageServer(a *app) {
	main := a.firstScript("dev", "develop", "start:dev", "dev:start", a.documentedTask(scriptRunners, mainPart), "serve", "start", "watch")
	if main == "serve" && a.isClient("start") {
		main = "start" // then `serve` is for what a build made
	}
	server := a.firstScript(a.documentedTask(scriptRunners, serverPart))
	client := a.firstScript(a.documentedTask(scriptRunners, clientPart))
	if a.isClient(main) && !a.isClient(server) {
		client = main
	} else if a.firstScript(a.documentedTask(scriptRunners, "dev")) != "" {
		client = "" // `dev` stands for both
	}
	if server != "" && client != "" {
		d.addScript(a, server)
		d.addScript(a, client)
	} else if main != "" {
		d.addScript(a, main)
	}
}

// isClient reports whether a script runs only a well-known server of pages, such as Vite.
func (a *app) isClient(script string) bool { return findDevServer(a.declared[npm][script]) != nil }

func (d *detector) addScript(a *app, script string) {
	command := a.declared[npm][script]
	known := findDevServer(command)
	// Such a setting is often one that other settings rely on, as a list of allowed origins does.
	settings := readText(glob(a.dir, "vite.config.*", "astro.config.*", "nuxt.config.*", "vue.config.*", "webpack*.js", "angular.json")...)
	ownPort := portArgument(command)
	hasSetting := ownPort == 0 && among(commandWords(settings), "port:", "port")
	flags := ""
	if known != nil && !hasSetting && !namesPort(command) && (ownPort == 0 || known.lastFlagWins) {
		flags = known.flags
	}
	s := d.addServer(a, config.Slug(script), a.packageManager().run(script, flags))
	s.isPlain = known == nil && (script == "start" || script == "serve") && !among(letterWords(s.runs), signsOfDevelopment...)
	switch {
	case known != nil && (flags != "" || namesPort(command) || ownPort == 0 && !hasSetting):
		s.serveHTTP(cmp.Or(ownPort, known.port))
	case ownPort != 0 || hasSetting:
		s.hasOwnPort = true
	case len(a.servers) == 1:
		s.offerPort(a.dotenvPort())
	}
}

// addActions makes actions of a package's scripts that end: a group of the root's, and those of its server otherwise.
func (d *detector) addActions(a *app) {
	actions := map[string]action{}
	for name, command := range a.declared[npm] {
		if !a.isHook(name) && !staysUp(name, command) {
			run := a.packageManager().run(name, "")
			actions[name] = action{Command: foreign.Script(run), Confirm: doubt(a.expand(run), false) != ""}
		}
	}
	if a.dir == d.root {
		d.scripts = group{Env: a.env, Actions: actions}
	} else if len(a.servers) > 0 {
		a.servers[0].Actions = actions
	}
}

// isHook reports whether a script is preX or postX, which the package manager runs along with X or an install.
func (a *app) isHook(name string) bool {
	before, isPre := strings.CutPrefix(name, "pre")
	after, isPost := strings.CutPrefix(name, "post")
	return isPre && a.firstScript(before) != "" || isPost && a.firstScript(after) != "" || slices.Contains(installHooks, name)
}

// staysUp guesses from the usual names and flags.
func staysUp(name, command string) bool {
	words := letterWords(name)
	return among(words, "watch") || among(commandWords(command), "--watch", "nodemon") || findDevServer(command) != nil ||
		among(words[:min(1, len(words))], "dev", "develop", "preview", "serve", "server", "start", "worker")
}
