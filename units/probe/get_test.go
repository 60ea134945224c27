package probe

import "testing"

func TestOnlyAPageIsAskedForAsHTML(t *testing.T) {
	for path, want := range map[string]string{
		"/":            "text/html,*/*",
		"/v1.2/users":  "text/html,*/*",
		"/index.html":  "text/html,*/*",
		"/src/main.ts": "*/*",
	} {
		if got := accepted(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
