package scaffold

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// manualPages are the patterns of a directory's manual, with its README first.
var manualPages = []string{"*.md", "*.rst", "{.github,docker}/*.md", "{dev,doc,docs,docsrc,documentation}/**/*.{md,mdx,rst}"}

// readmeCommands returns the commands in a directory's README and its guides for contributors, without their sections on other uses.
// They are without prompts, comments and launchers such as `uv run`. One with a placeholder or a shell's syntax is left out.
func readmeCommands(dir string) (commands []string) {
	command := regexp.MustCompile(`^(?:\S* ?\$ )?(?:(?:uv run|poetry run|pipenv run|bundle exec|python3? -m|python3?|php) |\./)*([\w ./:=,-]+)(?: #.*)?$`)
	for _, path := range glob(dir, manualPages...) {
		way := relative(dir, path)
		isGuide := among(letterWords(way), "contributing", "contribute", "contributors", "dev", "development", "developing", "developer", "developers", "hacking") ||
			among(letterWords(way), "readme", "agents", "started", "setup") && strings.Count(way, "/") < 2
		if !isGuide || isForOtherUse(way) {
			continue
		}
		page := strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(readClues(path))
		// A section goes with its subsections, a comment in a block of code counts as a heading, and a line is its own.
		for _, start := range []string{"\n## ", "\n#", "\n"} {
			page = strings.Join(slices.DeleteFunc(strings.Split("\n"+page, start), isForOtherUse), start)
		}
		for piece := range strings.SplitSeq(strings.NewReplacer("`", "\n", "&&", "\n", " & ", "\n", ";", "\n").Replace(page), "\n") {
			if match := command.FindStringSubmatch(strings.Join(strings.Fields(piece), " ")); match != nil {
				commands = append(commands, match[1])
			}
		}
	}
	return commands
}

// isForOtherUse reports whether the first line of a section speaks of something other than running the application to develop it.
func isForOtherUse(section string) bool {
	heading, _, _ := strings.Cut(section, "\n")
	return among(letterWords(heading), "deploy", "deploying", "deployment", "production", "prod", "heroku", "test", "tests", "testing", "help", "troubleshooting")
}

// visitedDirectories returns the last names of the directories that commands change to.
func visitedDirectories(commands []string) (names []string) {
	for _, command := range commands {
		if dir, isChange := strings.CutPrefix(command, "cd "); isChange {
			names = append(names, filepath.Base(dir))
		}
	}
	return names
}

// documented returns the README's first command that matches a pattern, or "".
// What a group named "file" matches must be a file or a Python module of the directory,
// and what one named "server" matches a Python file that runs a server.
func (a *app) documented(pattern string) string {
	wanted := regexp.MustCompile("^(?:" + pattern + ")$")
	for _, command := range a.readme {
		if !wanted.MatchString(command) {
			continue
		}
		file := wanted.ReplaceAllString(command, "$file")
		module := strings.ReplaceAll(file, ".", "/") + ".py"
		exists := file == "" || a.has(file) || a.has(module) || a.has("src/"+module) && !among(visitedDirectories(a.readme), "src")
		if server := wanted.ReplaceAllString(command, "$server"); exists && (server == "" || a.runsServer(server)) {
			return command
		}
	}
	return ""
}

func (a *app) runsServer(file string) bool {
	source := readText(filepath.Join(a.dir, file))
	return strings.Contains(source, "app.run(") || strings.Contains(source, "uvicorn.run(")
}

// The programs that run scripts and tasks, and the words for parts of an application in the names of those.
const (
	taskRunners   = "mise|just|task|make"
	scriptRunners = "npm|pnpm|yarn|bun"
	starts        = "dev|run|runserver|serve|start"
	mainPart      = "app|web|api|backend|server|go|py|all|local|watch|" + starts
	clientPart    = "client|frontend|ui|web|app|dashboard"
	serverPart    = "server|api|backend"
	workerPart    = "workers?|celery|sidekiq"
)

// documentedTask returns the name of a script or task that the README gives to one of the runners,
// if the name says only that it starts a part, as run-server and web:dev do.
func (a *app) documentedTask(runners, part string) string {
	return lastWord(a.documented(fmt.Sprintf("(%s) (run )?((%s)[:_-])?(%s)([:_-](%[2]s))?", runners, starts, part)))
}

func lastWord(command string) string { return command[strings.LastIndexByte(command, ' ')+1:] }
