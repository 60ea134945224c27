package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"kranz/translate/environ"
)

// runner is a program that runs commands which a file declares by name.
type runner string

const (
	npm      runner = "npm"
	composer runner = "composer"
	turbo    runner = "turbo"
	mise     runner = "mise"
	just     runner = "just"
	goTask   runner = "task"
	gnuMake  runner = "make"
)

// isCalledBy reports whether a command may call the runner. "run" is for run-p and run-s.
func (r runner) isCalledBy(command string) bool {
	words := letterWords(command)
	return among(words, string(r)) || r == npm && among(words, "pnpm", "yarn", "bun", "run", "turbo")
}

func (a *app) readDeclarations() (err error) {
	if a.manifest, err = readManifest(filepath.Join(a.dir, manifestName)); err != nil {
		return err
	}
	php, err := readManifest(filepath.Join(a.dir, "composer.json"))
	if err != nil {
		return err
	}
	a.declared = map[runner]map[string]string{
		npm:      a.manifest.scripts(),
		composer: php.scripts(),
		turbo:    yamlTasks(readText(firstFile(a.dir, "turbo.json", "turbo.jsonc"))),
		mise:     miseTasks(readText(firstFile(a.dir, "mise.toml", ".mise.toml", ".config/mise.toml"))),
		just:     recipes(readText(firstFile(a.dir, "justfile", "Justfile", ".justfile"))),
		goTask:   yamlTasks(readText(firstFile(a.dir, "Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"))),
		gnuMake:  recipes(readText(firstFile(a.dir, "GNUmakefile", "makefile", "Makefile"))),
	}
	return nil
}

// recipes cuts a Makefile or a justfile into its rules and variables.
// Each begins with its name at the margin, and goes on in the indented lines.
func recipes(text string) map[string]string {
	all := map[string]string{}
	name := ""
	for line := range strings.Lines(text) {
		if end := strings.IndexAny(line, " \t\n:=?"); end > 0 {
			name = strings.TrimPrefix(line[:end], "@")
			line, _, _ = strings.Cut(line[end:], " #")
		}
		all[name] += line + " "
	}
	return all
}

// miseTasks returns the tables [tasks.NAME], and the lines of the table [tasks].
func miseTasks(text string) map[string]string {
	all := map[string]string{}
	for table := range strings.SplitSeq("\n"+text, "\n[") {
		header, body, _ := strings.Cut(table, "]")
		if name, isTask := strings.CutPrefix(header, "tasks."); isTask {
			all[strings.Trim(name, `"'`)] = body
		} else if header == "tasks" {
			maps.Copy(all, recipes(body))
		}
	}
	return all
}

// yamlTasks returns the tasks of a Taskfile, with its variables, or those of turbo.json.
func yamlTasks(text string) map[string]string {
	var file struct{ Tasks, Pipeline, Vars map[string]any }
	if yaml.Unmarshal([]byte(text), &file) != nil {
		return map[string]string{"predev": text} // as a hook, all of it counts against `dev`
	}
	all := map[string]string{}
	for _, tasks := range []map[string]any{file.Tasks, file.Pipeline, file.Vars} {
		for name, task := range tasks {
			if fields, isMap := task.(map[string]any); isMap {
				task = []any{fields["cmd"], fields["cmds"], fields["deps"], fields["vars"], fields["sh"], fields["dependsOn"], fields["with"], fmt.Sprint("cd ", fields["dir"])}
			}
			runs, _ := yaml.Marshal(task) // it has just been decoded
			all[name[strings.IndexByte(name, '#')+1:]] += strings.ReplaceAll(string(runs), "{{.", "{{")
		}
	}
	return all
}

// expand returns a command followed by all the scripts, tasks and shell files that it may call.
// It errs towards too much, since the result is only searched for reasons to disable the command.
func (a *app) expand(command string) string {
	type call struct {
		runner runner
		text   string
	}
	calls := []call{{text: command}}
	add := func(next call) {
		if next.text != "" && !slices.Contains(calls, next) {
			calls = append(calls, next)
		}
	}
	var all strings.Builder
	for i := 0; i < len(calls); i++ {
		current := calls[i]
		all.WriteString(current.text + "\n")
		words := commandWords(strings.NewReplacer("go build", "", "go run", "").Replace(current.text)) // those call no task
		if among(letterWords(current.text), "air") {
			// The keys that hold commands are cmd, pre_cmd, full_bin and the like.
			assignment := regexp.MustCompile(`(?m)^\s*\w*(cmd|bin|entrypoint)\s*=\s*(\[(?s:.*?)\]\s*$|.*)`)
			add(call{text: strings.Join(assignment.FindAllString(readText(filepath.Join(a.dir, ".air.toml")), -1), "\n")})
		}
		for _, word := range words {
			add(call{text: shellFile(filepath.Join(a.dir, word))})
		}
		for r, declared := range a.declared {
			// The other runners' commands call each other by their bare names. A package script cannot.
			if !r.isCalledBy(current.text) && (r != current.runner || r == npm) {
				continue
			}
			for name, text := range declared {
				if slices.ContainsFunc(words, func(word string) bool { return callsScript(word, name) }) {
					add(call{r, text})
				}
			}
		}
	}
	return all.String()
}

// callsScript reports whether a word names a script or its hook, as in "dev", "npm:dev" or "dev:*".
func callsScript(word, name string) bool {
	word = strings.TrimPrefix(strings.TrimPrefix(word, "npm:"), "pnpm:")
	matched, _ := path.Match(word, name) // a word that is no pattern matches nothing
	return matched && strings.Trim(word, "*") != "" || name == "pre"+word || name == "post"+word
}

// shellFile returns the text of a shell script, or "" for any other path.
func shellFile(path string) string {
	data, _ := environ.ReadFile(path) // most words name no file
	first, _, _ := strings.Cut(string(data), "\n")
	if strings.HasSuffix(path, ".sh") || strings.HasPrefix(first, "#!") && among(letterWords(first), "sh", "bash", "zsh") {
		return readText(path)
	}
	return ""
}

// doubt returns why a command, with all that it calls, is not plainly harmless and for development, or "".
func doubt(runs string, hasDatabase bool) string {
	// These words of Prisma, Laravel and concurrently are not what they sound like, and `kill 0` reaches only the command's own group.
	words := letterWords(strings.NewReplacer("migrate deploy", "migrate", "migrate:deploy", "migrate", "db:generate", "", "vendor:publish", "", "--kill-others", "", "kill 0", "").Replace(runs))
	// A script that sets a trap kills its own children, unless it looks processes up.
	if among(words, "trap") && !among(words, "lsof", "pgrep", "pidof", "ps", "xargs") && !strings.Contains(runs, "kill-port") {
		words = slices.DeleteFunc(words, func(word string) bool { return word == "kill" })
	}
	reason := cmp.Or(
		because(words, "seems to start containers, which kranz would not stop", "docker", "podman", "compose", "sail", "supabase"),
		doubtOfReach(words),
		doubtOfData(words),
		because(words, "may change a schema, or disturb other programs", "push", "sudo", "tmux", "kill", "pkill", "killall", "fuser"))
	if reason != "" || hasDatabase {
		return reason
	}
	return because(words, "may change a database that is not shown to be in this stack", "migrate", "migration", "migrations", "alembic", "db")
}

func doubtOfReach(words []string) string {
	return because(words, "may be for a deployment, or reach another machine", "deploy", "publish", "prod", "production", "staging", "remote",
		"ssh", "kubectl", "helm", "tilt", "skaffold", "terraform", "sst", "convex", "ngrok", "cloudflared", "tunnel", "certbot")
}

func doubtOfData(words []string) string {
	return because(words, "may replace data", "seed", "seeds", "reset", "drop", "dropdb", "flush", "fresh", "loaddata")
}

// because returns a reason that names the first of the signs among the words, or "".
func because(words []string, danger string, signs ...string) string {
	if i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(signs, word) }); i >= 0 {
		return `it ` + danger + `, going by the word "` + words[i] + `"`
	}
	return ""
}

func among(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

func letterWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

// commandWords cuts at white space, and at the punctuation of shells and task runners.
func commandWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`=;&|(){}[],$@^#\\", r) })
}
