package assess

import (
	"strings"
	"testing"

	"kranz/units/record"
)

func TestFindings(t *testing.T) {
	failures := []record.MonitorFailure{{Task: "send output", Error: "refused"}}
	for name, c := range map[string]struct {
		seen Supervision
		want []string
	}{
		"all is well":                          {},
		"a task fails":                         {Supervision{Failures: failures}, []string{"the monitor cannot send output: refused"}},
		"a stopped monitor tries nothing more": {Supervision{Monitor: MonitorStopped, Failures: failures}, []string{"the monitor is stopped"}},
		"causes come first": {
			Supervision{Monitor: MonitorSilent, FullDirectory: "/run", MissingJournalSocket: "/socket"},
			[]string{"the runtime directory is full", "the journal has no socket at /socket", "the monitor does not answer"},
		},
	} {
		got := c.seen.Findings()
		if len(got) != len(c.want) {
			t.Fatalf("%s: got %v, want %q", name, got, c.want)
		}
		for i, finding := range got {
			if !strings.HasPrefix(finding.Subject+" "+finding.Summary, c.want[i]) || finding.Hint.IsZero() {
				t.Errorf("%s: got %q, want %q and a hint", name, finding.Text(), c.want[i])
			}
		}
	}
}
