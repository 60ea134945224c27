package scaffold

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kranz/translate/environ"
)

// readmeCommands returns what may be commands for development in a directory's README and its guides for contributors.
// They are without prompts, comments and launchers such as `uv run`. One with a placeholder or a shell's syntax is left out.
func readmeCommands(dir string) []string {
	command := regexp.MustCompile(`^(?:\S* ?\$ )?(?:(?:uv run|poetry run|pipenv run|bundle exec|python3? -m|python3?|php) |\./)*([\w ./:=,-]+)(?: #.*)?$`)
	var commands []string
	for _, path := range glob(dir, "*.md", "*.rst", ".github/*.md", "docs/*.md") {
		if !among(letterWords(filepath.Base(path)), "readme", "contributing", "contribute", "development", "developing", "agents") {
			continue
		}
		data, _ := environ.ReadFile(path) // one that cannot be read says nothing
		page := strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(string(data))
		// A section goes with its subsections, a comment in a block of code counts as a heading, and a line is its own.
		for _, start := range []string{"\n## ", "\n#", "\n"} {
			page = strings.Join(slices.DeleteFunc(strings.Split("\n"+page, start), isForOtherUse), start)
		}
		for piece := range strings.SplitSeq(strings.NewReplacer("`", "\n", "&&", "\n").Replace(page), "\n") {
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
	return among(letterWords(heading), "deploy", "deploying", "deployment", "production", "prod", "heroku", "test", "tests", "testing", "help")
}

// documented returns the README's first command that matches a pattern, or "".
// What a group named "file" matches must be a file or a Python module of the directory.
func (a *app) documented(pattern string) string {
	wanted := regexp.MustCompile("^(?:" + pattern + ")$")
	for _, command := range a.readme {
		file := wanted.ReplaceAllString(command, "$file")
		if wanted.MatchString(command) && (file == "" || a.has(file) || a.has(strings.ReplaceAll(file, ".", "/")+".py")) {
			return command
		}
	}
	return ""
}

// documentedTask returns the name of a script or task that the README gives to one of the runners,
// if the name says only that it starts the application, as run-server and web:dev do.
func (a *app) documentedTask(runners string) string {
	const starts = "dev|run|runserver|serve|server|start|watch"
	const part = "app|web|api|backend|all|local|" + starts
	command := a.documented("(" + runners + ") (run )?((" + part + ")[:_-])?(" + starts + ")([:_-](" + part + "))?")
	return command[strings.LastIndexByte(command, ' ')+1:]
}
