package edits

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestScan(t *testing.T) {
	for _, setUp := range []string{"git init -q; echo node_modules >.gitignore; git add .", "true"} {
		s := &Scanner{Root: t.TempDir()}
		run := func(script string) string {
			t.Helper()
			// File times move in ticks of the kernel.
			cmd := exec.Command("sh", "-ec", "sleep 0.02; "+script+"; sleep 0.02")
			cmd.Dir = s.Root
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", script, err, out)
			}
			if s.Since.IsZero() {
				s.Since = time.Now()
			}
			changes, err := s.Scan(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			var files []string
			for _, c := range changes {
				files = append(files, c.File)
			}
			slices.Sort(files)
			return strings.Join(files, ",")
		}
		for _, c := range []struct{ script, want string }{
			{"mkdir src node_modules; touch src/a 'src/é b'; " + setUp, ""},
			{"echo 1 >>src/a", "src/a"},
			{"true", ""},
			{"touch -r src/a old; mv old src/a", "src/a"},
			{"touch node_modules/x src/.a.swp; mkfifo orders", ""},
			{"touch src/new", "src/new"},
			{"rm src/new 'src/é b'", "src/new,src/é b"},
			{"true", ""},
		} {
			if got := run(c.script); got != c.want {
				t.Errorf("after %s, %s: got %q, want %q", setUp, c.script, got, c.want)
			}
		}
	}
}
