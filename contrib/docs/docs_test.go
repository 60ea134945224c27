// Package docs_test keeps the manual true: its examples load and its links lead somewhere.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kranz/translate/load"
)

// pages returns the text of each page of the manual, by path.
func pages(t *testing.T) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range []string{"../../*.md", "../../docs/*.md", "../skills/*/*.md"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			texts[filepath.Clean(path)] = string(text)
		}
	}
	return texts
}

func TestEveryYAMLBlockLoads(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```")
	for path, text := range pages(t) {
		found := blocks.FindAllStringSubmatch(text, -1)
		if filepath.Base(path) == "recipes.md" {
			found = [][]string{{"", asServices(found)}}
		}
		for i, block := range found {
			if strings.Contains(block[1], "{compose: ") {
				continue // it needs Compose, and contrib/compose loads it
			}
			file := filepath.Join(t.TempDir(), "kranz.yaml")
			if err := os.WriteFile(file, []byte(block[1]), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := load.Load(load.Options{Paths: []string{file}}); err != nil {
				t.Errorf("%s, block %d: %v", path, i+1, err)
			}
		}
	}
}

// asServices makes one project of a block of `defaults`, and others that are entries of `services`.
func asServices(blocks [][]string) string {
	text := "project: Recipes\n" + blocks[0][1] + "services:\n"
	for _, block := range blocks[1:] {
		for line := range strings.Lines(block[1]) {
			text += "  " + line
		}
	}
	return text
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	links, headings := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	all := pages(t)
	for path, text := range all {
		for _, link := range links.FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			found := err == nil && link[2] == ""
			for _, heading := range headings.FindAllStringSubmatch(all[target], -1) {
				found = found || strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == link[2]
			}
			if !found {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	}
}
