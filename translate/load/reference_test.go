package load

import (
	"os"
	"regexp"
	"testing"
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
