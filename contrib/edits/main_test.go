// Package edits_test measures kranz check on real programs. It breaks each one, fails to mend it,
// edits the README, mends it, makes a handler raise and mends that, and checks after every save.
//
// By default it runs a few quick programs. To run all but those that are held out:
//
//	contrib/edits/install /opt/kranz-edits
//	go test ./contrib/edits -v -timeout 0 -parallel 2 -tools /opt/kranz-edits
package edits_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"

	"kranz/contrib/harness"
)

var (
	tools   = flag.String("tools", "", "the absolute path that ./install has filled; with it, all programs run that are not held out")
	heldOut = flag.Bool("held-out", false, "with -tools, run the held-out programs instead")
)

func TestMain(m *testing.M) { harness.Main(m) }

func isChosen(s setup) bool {
	if *tools == "" {
		return s.Group == "quick"
	}
	return *heldOut == (s.Group == "held-out")
}

func TestVerdicts(t *testing.T) {
	var mu sync.Mutex
	rows := map[string][]outcome{}
	t.Cleanup(func() { t.Log("the first verdict after each step:\n" + table(rows)) })
	for _, s := range readSetups(t) {
		if !isChosen(s) {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			p := s.checkOut(t, *tools)
			p.OK("up", "-d")
			for _, story := range s.Stories {
				row := s.name + "/" + story.Service
				for _, step := range story.steps(t, s.Files) {
					result := story.take(t, p, step, len(s.Stories) == 1)
					mu.Lock()
					rows[row] = append(rows[row], result)
					mu.Unlock()
				}
			}
		})
	}
}

// table shows each wrong verdict by name, and sums up.
func table(rows map[string][]outcome) string {
	var right, total, located, found, falselyClean int
	lines := []string{"\t" + strings.Join(columns, "\t")}
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		cells := make([]string, len(columns))
		for i, o := range rows[name] {
			total++
			cells[i] = strings.ToUpper(o.got.Verdict)
			if o.got.Verdict == o.want {
				right++
				cells[i] = "ok"
			}
			if columns[i] == "fail to mend" && o.leadingError() == rows[name][i-1].leadingError() {
				cells[i] += " (old error)"
			}
			if o.want == broken && o.got.Verdict == clean {
				falselyClean++
			}
			if o.want == broken && o.got.Verdict == broken {
				found++
				if len(o.got.Errors) > 0 && o.got.Errors[0].Location != "" {
					located++
				}
			}
		}
		lines = append(lines, name+"\t"+strings.Join(cells, "\t"))
	}
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, strings.Join(lines, "\n")) // a Builder takes everything
	_ = w.Flush()
	fmt.Fprintf(&out, "%d of %d verdicts right (%.1f%%); %d clean for refused code; %d of %d broken ones lead with a file of the checkout",
		right, total, 100*float64(right)/float64(max(total, 1)), falselyClean, located, found)
	return out.String()
}
