//go:build compose

package compose

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestComposeReadsADefinitionAsItWasMeant(t *testing.T) {
	p := &Project{Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "COMPOSE_PROJECT_NAME=shop", "WORD=a$b"}}
	write := func(text string) {
		if err := os.WriteFile(filepath.Join(p.Dir, "compose.yaml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(`services: {db: {image: postgres, container_name: store, restart: always, environment: {PASSWORD: "$WORD$$c"}, ports: ["5432:5432", "53:53/udp"]}}`)
	d, err := p.Define(t.Context(), "db", []Publish{{Host: 20001, Target: 5432}, {Host: 20002, Target: 80}})
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"PASSWORD=a$b$c"}; !slices.Equal(d.Environment, want) {
		t.Errorf("the environment is %q, want %q", d.Environment, want)
	}

	write(string(d.file))
	c, err := p.Read(t.Context(), "db")
	if err != nil {
		t.Fatal(err)
	}
	db := c.Services["db"]
	want := []Port{{Published: "53", Target: 53, Protocol: "udp"}, {Published: "20001", Target: 5432, Protocol: "tcp"}, {"127.0.0.1", "20002", 80, "tcp"}}
	if !reflect.DeepEqual(db.Ports, want) || db.Restart != "no" || db.Environment["PASSWORD"] != "a$$b$$c" {
		t.Errorf("Compose reads it as %+v", db)
	}
	if text := string(c.whole); strings.Contains(text, "container_name") || !strings.Contains(text, `"store"`) {
		t.Errorf("the container's name is not an alias in %s", text)
	}
}

func TestAServiceTakesTheBuildOfItsImage(t *testing.T) {
	p := &Project{Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "COMPOSE_PROJECT_NAME=shop"}}
	const file = `
services:
  app: {build: app, image: "app:latest", depends_on: [migrate]}
  own: {build: own, image: app}
  web: {build: web, profiles: [all]}
  migrate: {image: app}
  assets: {image: shop-web}
  old: {image: "app:1"}
`
	if err := os.WriteFile(filepath.Join(p.Dir, "compose.yaml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	for service, want := range map[string]string{"migrate": "app", "assets": "web", "own": "own", "old": ""} {
		d, err := p.Define(t.Context(), service, nil)
		if err != nil {
			t.Fatal(err)
		}
		var c Config
		if err := json.Unmarshal(d.file, &c); err != nil {
			t.Fatal(err)
		}
		got := ""
		if build := c.Services[service].Build; build != nil {
			got = filepath.Base(build.Context)
		}
		if got != want {
			t.Errorf("%s is built from %q, want %q", service, got, want)
		}
	}
}
