package scaffold

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// script is one entry of package.json's scripts.
type script struct{ name, command string }

// scripts keeps the file's order, and leaves out what is only a comment.
type scripts []script

func (s *scripts) UnmarshalJSON(data []byte) error {
	var all map[string]json.RawMessage
	if err := json.Unmarshal(data, &all); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err == nil {
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
		next := script{}
		next.name, _ = key.(string)
		if json.Unmarshal(all[next.name], &next.command) == nil && next.isRunnable() {
			*s = append(*s, next)
		}
		delete(all, next.name)
	}
	return nil
}

func (s script) isRunnable() bool {
	return strings.TrimSpace(s.command) != "" && strings.TrimSpace(s.name) != "" &&
		!strings.ContainsAny(s.name[:1], "/#-") && !strings.ContainsFunc(s.name, unicode.IsControl)
}

// isLongRunning guesses, from the usual names and flags, whether a script stays up.
func (s script) isLongRunning() bool {
	words := letterWords(s.name)
	command := strings.Fields(s.command)
	switch {
	case among(words, "watch"), among(command, "--watch", "--watchAll", "nodemon"),
		among(command, "-w") && among(command, "babel", "postcss", "rollup", "sass", "tailwindcss", "tsc", "webpack"):
		return true
	case among(words, "build", "clean", "deploy", "down", "generate", "install", "lint", "migrate", "reset", "seed", "setup", "stop", "test"):
		return false
	}
	return among(words, "dev", "develop", "preview", "serve", "server", "start", "storybook", "worker") || s.server() != nil
}

// runsOthers reports whether a script starts the programs of other directories, or containers.
func (s script) runsOthers() bool {
	words := strings.FieldsFunc(s.command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'=(&;`, r) })
	return among(words, "turbo", "nx", "lerna", "concurrently", "npm-run-all", "run-p", "cd", "docker", "docker-compose", "manage.py") ||
		among(words, "npm", "pnpm", "yarn", "bun") &&
			among(words, "--workspace", "--workspaces", "-w", "-ws", "workspace", "workspaces", "-r", "--recursive", "--filter", "-F", "--prefix", "--cwd", "--dir", "-C")
}

// steps cuts a script into what may be commands, also those that it quotes for another program to run.
func (s script) steps() []string {
	return strings.FieldsFunc(s.command, func(r rune) bool { return strings.ContainsRune("|;&()\"'\n", r) })
}

// scriptsRun returns the words among which are the names of the scripts that a script seems to run.
func (s script) scriptsRun() []string {
	words := strings.Fields(strings.ReplaceAll(strings.Join(s.steps(), " "), "npm:", "npm "))
	if !among(words, "npm", "pnpm", "yarn", "bun", "npm-run-all", "run-p", "run-s") {
		return nil
	}
	return words
}

// isMigration reports whether a script applies migrations, and neither asks nor destroys.
func (s script) isMigration() bool {
	names := []string{"migrate", "db:migrate", "migrate:up", "migrate:latest", "migrate:deploy", "db:migrate:deploy", "migration:run"}
	return slices.Contains(names, s.name) &&
		!among(letterWords(s.command), "dev", "down", "drop", "force", "fresh", "generate", "push", "reset", "rollback", "seed", "prod", "production", "remote")
}

func among(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

func letterWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

// withoutHooks drops preX and postX, which the package manager runs along with X.
func (all scripts) withoutHooks() scripts {
	hooks := map[string]bool{}
	for _, s := range all {
		hooks["pre"+s.name], hooks["post"+s.name] = true, true
	}
	return slices.DeleteFunc(slices.Clone(all), func(s script) bool { return hooks[s.name] })
}

// usual returns the scripts that start a package for development. The others that stay
// up are usually the same server run another way, and would fight it for its port.
func (all scripts) usual() scripts {
	for _, name := range []string{"dev", "develop", "start:dev", "dev:*", "*:dev", "serve", "start", "start:*"} {
		found := slices.DeleteFunc(slices.Clone(all), func(s script) bool {
			matched, _ := filepath.Match(name, s.name) // the patterns are valid
			return !matched || !s.isLongRunning()
		})
		if len(found) > 0 {
			return found
		}
	}
	return nil
}
