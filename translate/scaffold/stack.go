package scaffold

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kranz/translate/compose"
	"kranz/units/lists"
)

// documentedContainers returns those that the README's first `docker compose up` of d.composeFile starts.
func (d *detector) documentedContainers(project *compose.Config) []string {
	file := `( -f \S+)* -f (\S*/)?` + regexp.QuoteMeta(filepath.Base(d.composeFile))
	if d.composeFile == defaultComposeFile(filepath.Dir(d.composeFile)) {
		file = "(" + file + ")?"
	}
	root := app{readme: readmeCommands(d.root)}
	_, arguments, isStarted := strings.Cut(root.documented("docker[ -]compose"+file+" up( .*)?"), " up")
	all := slices.Collect(maps.Keys(project.Services))
	named := lists.Filter(all, func(key string) bool { return among(strings.Fields(arguments), key) })
	if isStarted && len(named) == 0 {
		return all
	}
	return named
}

// isForDevelopment reports whether all of a project's containers are. It sets d.contained if they are the way to run the application.
func (d *detector) isForDevelopment(project *compose.Config, started []string) bool {
	isNamed := d.isNamedForDevelopment(d.composeFile)
	var sources []string
	isSound, hasApplication := true, false
	for key, s := range project.Services {
		if source := d.mountedSource(s); !isOptional(project, key) {
			sources = append(sources, source...)
			if isNamed && slices.Contains(started, key) && s.Build != nil && slices.Contains(d.dirs, s.Build.Context) {
				sources = append(sources, s.Build.Context)
			}
			isSound = isSound && (source == nil && s.Build == nil || d.doubtOfContainer(project, key, true) == "")
			// The checkout may have any name, but a README seldom fails to name the application's image.
			hasApplication = hasApplication || s.Build != nil || !isStock(s.Image) && (strings.Contains(letters(imageName(s.Image)), letters(filepath.Base(d.root))) ||
				strings.Contains(strings.ToLower(readText(glob(d.root, "README*")...)), filepath.Base(filepath.Dir(s.Image))+"/"+imageName(s.Image)))
			d.runsNode = d.runsNode || among(letterWords(key+" "+s.Image+" "+strings.Join(s.Command, " ")), "node", "npm", "yarn", "pnpm", "bun", "vite")
		}
	}
	if sources != nil && isSound && (isNamed || strings.Contains(letters(readText(glob(d.root, manualPages...)...)), "dockercompose")) {
		d.contained = sources
	}
	return d.contained != nil || isNamed && !hasApplication && sources == nil
}

func isOptional(project *compose.Config, key string) bool {
	isNeeded := slices.ContainsFunc(slices.Collect(maps.Values(project.Services)), func(other compose.Service) bool { return other.DependsOn[key].Required })
	isForTests := among(append(letterWords(key), imageName(project.Services[key].Image)), "test", "tests", "e2e", "cypress", "playwright", "k6", "locust")
	return len(project.Services[key].Profiles) > 0 || !isNeeded && (strings.HasSuffix(key, "-base") || isForTests)
}

func letters(text string) string { return strings.Join(letterWords(text), "") }

// mountedSource returns the directories of the checkout's source that a container may write to, as only one for development does.
func (d *detector) mountedSource(s compose.Service) (dirs []string) {
	for _, m := range s.Volumes {
		if m.Type == "bind" && !m.ReadOnly && d.isSource(m.Source) && !isStock(s.Image) {
			dirs = append(dirs, m.Source)
		}
	}
	return dirs
}

// isSource reports whether a directory is the checkout, or one in it that holds a program.
func (d *detector) isSource(dir string) bool {
	const signs = "{package.json,composer.json,pyproject.toml,requirements.txt,Gemfile,go.mod,mix.exs,*.{py,rb,php,go,ts,tsx,js,ex}}"
	return dir == d.root || slices.Contains(d.dirs, dir) && (filepath.Base(dir) == "src" || glob(dir, signs) != nil)
}

// isContained reports whether a container runs an app's directory, or a part of it.
func (d *detector) isContained(a *app) bool {
	return slices.ContainsFunc(d.contained, func(dir string) bool {
		return filepath.IsLocal(relative(dir, a.dir)) || filepath.IsLocal(relative(a.dir, dir))
	})
}

// doubtOfContainer returns why a container is not plainly harmless and for development, or "".
func (d *detector) doubtOfContainer(project *compose.Config, key string, isForDevelopment bool) string {
	s := project.Services[key]
	command := strings.Join(slices.Concat(s.Entrypoint, s.Command), " ")
	isBuilt := slices.ContainsFunc(slices.Collect(maps.Values(project.Services)), func(other compose.Service) bool { return other.Image == s.Image && other.Build != nil })
	switch {
	case isOptional(project, key):
		return "it has a profile, or is named as a base or for tests"
	case !isForDevelopment && (s.Build != nil || !isStock(s.Image)):
		return "it is no stock image of a database or the like, and may be the application itself"
	case !isForDevelopment && len(s.TCPPorts()) == 0:
		return "it publishes no port, so it may be a deployment's. To use it, add ports: [auto(N)] with the container's port"
	case !isBuilt && !isStock(s.Image) && letters(imageName(s.Image)) == letters(filepath.Base(d.root)):
		return "it seems to be the application's published image"
	case d.mountedSource(s) == nil && slices.ContainsFunc(s.Volumes, func(m compose.Mount) bool { return m.Type == "bind" && !m.ReadOnly && !d.holds(m.Source) }):
		return "it writes to a path outside the checkout"
	case s.Build != nil && among(letterWords(s.Image+" "+relative(d.root, s.Build.Context)), "sail"):
		return "it needs the variables that Sail sets"
	case s.Build != nil && among(letterWords(s.Build.Target), "prod", "production"):
		return "it is built for production"
	case s.Build != nil && d.isSource(s.Build.Context) && d.mountedSource(s) == nil && !d.isNamedForDevelopment(d.composeFile):
		return "it is built from the source and mounts none, as for a deployment"
	case among(letterWords(command), "infinity") || strings.Contains(command, "-f /dev/null") || among([]string{"sh", "bash"}, filepath.Base(command)):
		return "it only waits for commands"
	}
	reason := cmp.Or(
		doubtOfReach(letterWords(key+" "+imageName(s.Image)+" "+command)),
		doubtOfData(letterWords(ownScripts(s, command))),
		d.doubtOfSettings(s))
	if reason != "" {
		return reason
	}
	// Compose has refused a cycle.
	for _, other := range slices.Sorted(maps.Keys(s.DependsOn)) {
		if s.DependsOn[other].Required && d.doubtOfContainer(project, other, isForDevelopment) != "" {
			return "it needs the container " + other
		}
	}
	return ""
}

// ownScripts returns the command of a container that is built here, with the shell files that it or the Dockerfile names.
func ownScripts(s compose.Service, command string) string {
	if s.Build == nil {
		return ""
	}
	dockerfile := readText(filepath.Join(s.Build.Context, s.Build.Dockerfile))
	scripts := lists.Map(commandWords(command+" "+dockerfile), func(word string) string { return shellFile(filepath.Join(s.Build.Context, word)) })
	return command + "\n" + strings.Join(scripts, "\n")
}

// doubtOfSettings also reads the source that a container mounts, since it may migrate a database as it starts.
func (d *detector) doubtOfSettings(s compose.Service) string {
	all := lists.Map(slices.Sorted(maps.Keys(s.Environment)), func(name string) variable { return variable{name: name, value: s.Environment[name]} })
	all = append(all, readVariables(lists.Map(s.EnvFiles, func(file compose.EnvFile) string { return file.Path }))...)
	for _, dir := range d.mountedSource(s) {
		if reason := d.remoteDatabase(dir); reason != "" {
			return reason
		}
		all = append(all, readVariables(glob(dir, dotenvNames...))...)
	}
	return doubtOfVariables(all)
}
