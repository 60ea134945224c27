// Package docs lets a test keep a part of the manual in step with the code that it describes.
package docs

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite generated files")

// Golden compares a file with what it should hold, or with -update rewrites it.
func Golden(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, path), want); diff != "" {
		t.Errorf("%s is out of step; run this package's tests with -update and read the diff:\n%s", path, diff)
	}
}

// Generated is Golden for the part of a page between its two markers.
func Generated(t *testing.T, path, want string) {
	t.Helper()
	const begin, end = "<!-- Generated: see testing.md -->\n", "\n<!-- End -->\n"
	head, rest, _ := strings.Cut(read(t, path), begin)
	_, tail, ok := strings.Cut(rest, end)
	if !ok {
		t.Fatalf("%s has lost its markers", path)
	}
	Golden(t, path, head+begin+want+end+tail)
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
