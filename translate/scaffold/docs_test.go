package scaffold_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"kranz/translate/load"
	"kranz/translate/scaffold"
)

func TestMigrationGuideShowsRealFiles(t *testing.T) {
	page, err := os.ReadFile("../../docs/migrating.md")
	must(t, err)
	blocks := map[string][]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		blocks[block[1]] = append(blocks[block[1]], block[2])
	}
	for _, content := range blocks["yaml"] {
		_, err := load.Load(load.Options{Directory: checkout(t, files{"kranz.yaml": content}), Paths: []string{"kranz.yaml"}})
		must(t, err)
	}
	converted := propose(t, scaffold.Options{Directory: checkout(t, files{"Procfile": blocks["procfile"][0]}), From: "Procfile"}).Content
	if !strings.Contains(string(page), "```yaml\n"+string(converted)+"```") {
		t.Errorf("the page does not show the Procfile's conversion:\n%s", converted)
	}
}
