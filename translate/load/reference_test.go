package load

import (
	"os"
	"regexp"
	"testing"

	"kranz/translate/schema"
)

func reference(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestReferenceExamplesLoadCleanly(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(reference(t), -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		equal(t, example[1], mustLoad(t, tree{"kranz.yaml": example[1]}.write(t)).Diagnostics, nil)
	}
}

func TestReferenceNamesEveryKey(t *testing.T) {
	named := map[string]bool{"": true}
	for _, code := range regexp.MustCompile("`[a-z_.]+[`:]").FindAllString(reference(t), -1) {
		for _, word := range regexp.MustCompile(`\w+`).FindAllString(code, -1) {
			named[word] = true
		}
	}
	var walk func(f *schema.Field)
	walk = func(f *schema.Field) {
		if f == nil {
			return
		}
		if !named[f.Name] {
			t.Errorf("%s is not documented", f.Name)
		}
		for _, inner := range append([]*schema.Field{f.Items, f.Values}, f.Keys...) {
			walk(inner)
		}
	}
	walk(schema.Root())
}
