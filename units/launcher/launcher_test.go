package launcher

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kranz/translate/config"
	"kranz/units/record"
)

func TestWhatBecomesOfProcessesThatRemain(t *testing.T) {
	var service, action, detached record.Record
	service.Target = record.ServiceTarget("api")
	action.Target.Kind = record.ActionKind
	detached.Rules.Detached = true
	for name, c := range map[string]struct {
		record *record.Record
		killed bool
		result string
		want   fate
	}{
		"a service exits":           {&service, false, "success", askToEnd},
		"a service's stop kills":    {&service, true, "signal", killNow},
		"an action exits":           {&action, false, "exit-code", leaveRunning},
		"an action times out":       {&action, false, record.ResultTimeout, killNow},
		"a start command exits":     {&detached, false, "success", leaveRunning},
		"a start command is killed": {&detached, true, "signal", killNow},
	} {
		if got := fateOfRemaining(c.record, c.killed, c.result); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestWhoReadsDevNull(t *testing.T) {
	for name, c := range map[string]struct {
		service config.Service
		want    bool
	}{
		"a plain service":         {config.Service{}, false},
		"one that asks":           {config.Service{NullStdin: true}, true},
		"a declared task":         {config.Service{Task: true, Awaited: true}, false},
		"one that is awaited":     {config.Service{Awaited: true}, true},
		"the same, on a terminal": {config.Service{Awaited: true, TTY: true}, false},
	} {
		c.service.Supervision = config.Process
		if hasNullInput(&c.service) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

func TestATerminalHasARealType(t *testing.T) {
	for env, want := range map[string]string{
		"A=1": "A=1 TERM=xterm-256color", "TERM=dumb A=1": "A=1 TERM=xterm-256color", "TERM=vt100": "TERM=vt100",
	} {
		if got := withTerminalType(strings.Fields(env)); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %q", env, got)
		}
	}
}

func TestAStopCommandNeverRunsInADeletedDirectory(t *testing.T) {
	here := t.TempDir()
	spare := filepath.Join(here, "spare")
	for dir, want := range map[string]string{here: here, filepath.Join(here, "gone"): spare} {
		got := inExistingDir(&config.Command{Context: config.Context{Dir: dir}}, spare).Dir
		if _, err := os.Stat(got); got != want || err != nil {
			t.Errorf("%s: got %s, %v", dir, got, err)
		}
	}
}
