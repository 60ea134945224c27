package scaffold

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/foreign"
)

const manifestName = "package.json"

func isManifest(path string) bool { return filepath.Base(path) == manifestName }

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
	words := strings.FieldsFunc(strings.ToLower(s.name), func(r rune) bool { return !unicode.IsLetter(r) })
	among := func(words []string, wanted ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	command := strings.Fields(s.command)
	switch {
	case among(words, "watch"), among(command, "--watch", "--watchAll", "nodemon"),
		among(command, "-w") && among(command, "babel", "postcss", "rollup", "sass", "tailwindcss", "tsc", "webpack"):
		return true
	case among(words, "build", "clean", "deploy", "down", "generate", "install", "lint", "migrate", "reset", "seed", "setup", "stop", "test"):
		return false
	}
	return among(words, "dev", "develop", "preview", "serve", "server", "start", "storybook", "worker")
}

// fromManifest makes services of the scripts that stay up, and actions of the rest.
func fromManifest(path string, data []byte) (*yaml.Node, error) {
	data, err := config.Text(path, data)
	if err != nil {
		return nil, asInvalidSource(err)
	}
	var manifest struct {
		Scripts        scripts `json:"scripts"`
		PackageManager string  `json:"packageManager"`
	}
	if err := json.Unmarshal(data, &manifest); err != nil {
		return nil, refuse(InvalidSource, "", "%s is not a valid package.json: %v", path, err)
	}
	if len(manifest.Scripts) == 0 {
		return nil, refuse(MissingCommand, "Name a first service with --service NAME --command CMD.", "%s has no scripts", path)
	}
	manager := packageManager(manifest.PackageManager, filepath.Dir(path))
	all := manifest.Scripts.withoutHooks()
	starts := all.startRule()
	services, actions := mapping(), mapping()
	for _, s := range all {
		definition := mapping(text("command"), text(foreign.Script(manager+" run "+quote(s.name))))
		if !s.isLongRunning() {
			set(actions, s.name, definition)
			continue
		}
		if set(services, s.name, definition); !starts(s) {
			set(definition, "disabled", &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: "true"})
		}
	}
	root := mapping()
	if len(services.Content) > 0 {
		set(root, "services", services)
	}
	if len(actions.Content) > 0 {
		group := "scripts"
		for get(services, group) != nil {
			group += "-actions"
		}
		set(root, "action_groups", mapping(text(group), mapping(text("actions"), actions)))
	}
	return root, nil
}

// withoutHooks drops preX and postX, which the package manager runs along with X.
func (all scripts) withoutHooks() scripts {
	hooks := map[string]bool{}
	for _, s := range all {
		hooks["pre"+s.name], hooks["post"+s.name] = true, true
	}
	return slices.DeleteFunc(slices.Clone(all), func(s script) bool { return hooks[s.name] })
}

// startRule returns which services `kranz up` starts. The others are usually
// the same server run another way, and would fight it for its port.
func (all scripts) startRule() func(script) bool {
	for _, name := range []string{"dev", "develop", "start:dev", "dev:*", "*:dev", "serve", "start", "start:*"} {
		matches := func(s script) bool {
			matched, _ := filepath.Match(name, s.name) // the patterns are valid
			return matched && s.isLongRunning()
		}
		if slices.ContainsFunc(all, matches) {
			return matches
		}
	}
	return func(script) bool { return true }
}

// packageManager goes by the manifest's own word, then by the nearest lock
// file, which in a workspace lies above the package.
func packageManager(declared, dir string) string {
	if name, _, _ := strings.Cut(declared, "@"); slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name) {
		return name
	}
	for ; ; dir = filepath.Dir(dir) {
		for _, lock := range [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"}} {
			if isFile(filepath.Join(dir, lock[0])) {
				return lock[1]
			}
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
			return "npm"
		}
	}
}

// quote makes one shell word of a script's name.
func quote(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune(":_-./", r)
	}) {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}
