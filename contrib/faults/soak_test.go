package faults_test

import (
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kranz/contrib/harness"
	"kranz/translate"
	"kranz/units/linux/proc"
	"kranz/units/live"
)

var soakTime = flag.Duration("soak", 5*time.Second, "how long the soak lasts")

const soakYAML = `project: @NAME@
services:
  steady:
    command: while :; do echo alive; sleep 2; done
    healthcheck:
      readiness: {type: command, command: "true", interval: 5s}
    actions:
      tick: {command: echo tick, schedule: 3s}
  crasher:
    command: 'echo "Error: no database for run $KRANZ_RUN" >&2; exit 1'
    availability: {restart: always, backoff: 1s}
  slow-crasher:
    command: seq 50; sleep 1; kill -SEGV $$
    availability: {restart: on_failure, backoff: 1s}
  rewriter:
    command: sleep 2; date +%N > src/generated; exec sleep 600
    watch: {paths: [src]}
`

// gauge is something that must end the soak as high as it was early on, give or take its slack.
type gauge struct {
	name    string
	slack   int
	read    func() int
	samples []int
}

func TestALongRunEndsLevel(t *testing.T) {
	env := harness.New(t)
	stack := env.Project(map[string]string{"kranz.yaml": soakYAML, "src/generated": ""})
	passing := env.Project(map[string]string{"kranz.yaml": "project: @NAME@\nservices: {app: {command: sleep 600}}\n"})
	stack.OK("up", "-d", "--no-wait")
	home := live.HomeOf(env.Manager())
	rt, err := live.Open(home.RuntimeDir(stack.Name))
	if err != nil {
		t.Fatal(err)
	}
	monitor := rt.MonitorPID()
	resident := connectAgent(t, stack)
	defer resident.leave()
	gauges := []*gauge{
		{name: "monitor's descriptors", slack: 16, read: func() int { return openDescriptors(monitor) }},
		{name: "monitor's KiB", slack: 3 << 10, read: func() int { return memoryKiB(monitor) }},
		{name: "MCP server's descriptors", slack: 2, read: func() int { return openDescriptors(resident.pid) }},
		{name: "MCP server's KiB", slack: 6 << 10, read: func() int { return memoryKiB(resident.pid) }},
		{name: "runtime directory's KiB", slack: 192, read: func() int { return sizeKiB(home.Dir) }},
	}

	const leastRounds, longestRound = 4, 5 * time.Second
	rounds := max(leastRounds, int(*soakTime/longestRound))
	ticker := time.NewTicker(*soakTime / time.Duration(rounds))
	defer ticker.Stop()
	for round := range rounds {
		visitor := connectAgent(t, stack)
		visitor.call("status", nil)
		visitor.call("logs", map[string]any{"selectors": []string{"crasher"}})
		visitor.leave()
		resident.call("why", nil)
		if round%4 == 0 {
			passing.OK("up", "-d", "--no-wait")
			resident.call("status", map[string]any{"runtime": passing.Name})
			passing.OK("down")
		}
		<-ticker.C
		for _, g := range gauges {
			g.samples = append(g.samples, g.read())
		}
	}

	if now := rt.MonitorPID(); now != monitor {
		t.Errorf("the monitor was process %d, and is now %d", monitor, now)
	}
	for key, r := range rt.Records() {
		t.Logf("%s has had %d runs", key, r.RunNumber())
	}
	for _, g := range gauges {
		var quarters [4]int
		for i := range quarters {
			quarters[i] = median(g.samples[i*rounds/4 : (i+1)*rounds/4])
		}
		t.Logf("%s: the median of each quarter is %v, and the most %d", g.name, quarters, slices.Max(g.samples))
		// The first quarter is for warming up.
		if quarters[3] == 0 || quarters[3] > quarters[1]+g.slack {
			t.Errorf("%s went from %d to %d", g.name, quarters[1], quarters[3])
		}
	}
}

func TestManyCrashLoopsBuildNoBacklog(t *testing.T) {
	const services = 40
	yaml := "project: @NAME@\nservices:\n"
	for i := range services {
		yaml += fmt.Sprintf("  s%d: {command: 'printf . >> crashes; seq 30; exit 1', availability: {restart: always, backoff: 200ms}}\n", i)
	}
	env := harness.New(t)
	p := env.Project(map[string]string{"kranz.yaml": yaml})
	p.OK("up", "-d", "--no-wait")
	monitor, most := 0, 0
	fmt.Sscan(env.Systemctl("show", "--property=MainPID", "--value", translate.MonitorUnit(p.Name)).Stdout, &monitor) //nolint:errcheck // a monitor of 0 has no descriptors
	// That is enough to spend the journal's budget.
	harness.Eventually(t, "each to crash a few times", func() bool {
		most = max(most, openDescriptors(monitor))
		return len(p.Read("crashes")) >= 6*services
	})
	t.Logf("the monitor had up to %d descriptors", most)
	// A stream takes six, and 32 may be behind. The rest is for probing and measuring.
	if limit := 6*(services+32) + 4*services; most == 0 || most > limit {
		t.Errorf("want at most %d", limit)
	}
}

func median(samples []int) int { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func memoryKiB(pid int) int { return int(proc.Number(proc.File(pid, "status"), "RssAnon:")) }

// sizeKiB counts a file that takes no blocks as a KiB, which is about what its inode takes.
func sizeKiB(dir string) (size int) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // files come and go meanwhile
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) == nil {
			size += max(int(stat.Blocks/2), 1)
		}
		return nil
	})
	return size
}

// agent is a client of its own `kranz mcp`.
type agent struct {
	t       *testing.T
	session *sdk.ClientSession
	pid     int
}

func connectAgent(t *testing.T, p *harness.Project) *agent {
	server := p.Command("mcp")
	session, err := sdk.NewClient(&sdk.Implementation{Name: "soak", Version: "1"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &agent{t: t, session: session, pid: server.Process.Pid}
}

func (a *agent) call(tool string, arguments map[string]any) {
	result, err := a.session.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	if result.IsError {
		a.t.Fatalf("%s: %v", tool, result.StructuredContent)
	}
}

func (a *agent) leave() { _ = a.session.Close() } // how the server exits is for other tests
