package schema

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"kranz/contrib/docs"
)

func TestPublishedCopyIsCurrent(t *testing.T) {
	docs.Golden(t, "../../contrib/schema/kranz.schema.json", string(JSON()))
}

func decode[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSchemaJudgesFiles(t *testing.T) {
	compiled, err := decode[*jsonschema.Schema](t, JSON()).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	everyKey, err := os.ReadFile("../describe/testdata/shop/kranz.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for file, valid := range map[string]bool{
		string(everyKey): true,
		`{project: p, x-base: [1], services: {a: {ports: [auto, 80, "${P}"], env: {N: 1}}}}`: true,
		`{project: p, include: [{glob: "*"}], protected: {services: {a: {tty: true}}}}`:      true,
		`{project: p, services: {a: {ports: [auto(3000)], offered_port: auto(80)}}}`:         true,
		`{project: p, services: {a: {ports: [auto(web)]}}}`:                                  false,
		`{services: {a: {command: x}}}`:                                                      false,
		`{project: p, services: {a: {comand: x}}}`:                                           false,
		`{project: p, services: {a: {ports: [70000]}}}`:                                      false,
		`{project: p, services: {a: {shutdown: {timeout: 5}}}}`:                              false,
		`{project: p, services: {a: {availability: {restart: never}}}}`:                      false,
		`{project: p, protected: {include: []}}`:                                             false,
	} {
		var value any
		if err := yaml.Load([]byte(file), &value); err != nil {
			t.Fatal(err)
		}
		data, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		if err := compiled.Validate(decode[any](t, data)); (err == nil) != valid {
			t.Errorf("%s: valid is %t, got %v", file, valid, err)
		}
	}
}
