// Bench measures kranz beside the same work with no manager, bare transient
// units and other process managers, and prints the medians as Markdown.
//
//	CGO_ENABLED=0 go build -o dist/ ./cmd/kranz ./contrib/bench
//	dist/bench -kranz dist/kranz -pm2 "$(command -v pm2)"
//
// It uses the user's own systemd manager and listens on loopback only. It
// leaves nothing behind but the services' output in the user's journal. A
// missed target is a result; only a failure to measure gives exit code 1.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"kranz/dbusclient"
)

// bench holds the settings of one run and its results so far.
type bench struct {
	repeat, services, entries, runs int
	scopes                          int
	window                          time.Duration
	nodeModules                     string

	self   string // this program, which is also the workload
	conn   *dbusclient.Conn
	kranz  tool
	peers  []tool
	speed  table
	growth table
}

// experiment gives the rows that share a set-up.
type experiment struct {
	name string
	run  func(*bench, trial)
}

var experiments = []experiment{
	{"recipes", (*bench).recipes},
	{"chain", (*bench).chain},
	{"status", (*bench).status},
	{"logs", (*bench).logs},
	{"journal", (*bench).logsOnFullJournal},
	{"everyday", (*bench).everyday},
	{"follow", (*bench).follow},
	{"start", (*bench).startAndStop},
	{"idle", (*bench).idle},
	{"flood", (*bench).flood},
	{"services", (*bench).manyServices},
	{"runs", (*bench).manyRuns},
}

func main() {
	run := measure
	if len(os.Args) > 1 && os.Args[1] == workloadCommand {
		run = workload
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func measure() error {
	var b bench
	var names []string
	for _, e := range experiments {
		names = append(names, e.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the `rows` to measure")
	kranz := flag.String("kranz", "kranz", "the kranz `binary`")
	flag.IntVar(&b.repeat, "n", 7, "repetitions behind each median")
	flag.IntVar(&b.services, "services", 1000, "services to compare with 100")
	flag.IntVar(&b.runs, "runs", 10000, "past runs to compare with 100")
	flag.IntVar(&b.entries, "entries", 500000, "entries in the full journal")
	flag.IntVar(&b.scopes, "scopes", 5, "unrelated scopes to open between a start and a stop, as a desktop's applications do")
	flag.StringVar(&b.nodeModules, "node-modules", "node_modules", "the `directory` that has Vite, for the recipes")
	flag.DurationVar(&b.window, "window", 30*time.Second, "how long to watch idle CPU, at most three times")
	flag.DurationVar(&waitLimit, "wait", waitLimit, "how long any one step may take")
	b.peerFlag(pm2, newPM2)
	b.peerFlag(processCompose, newProcessCompose)
	b.peerFlag(kranzOrg, newKranzOrg)
	flag.Parse()

	chosen := strings.Split(*only, ",")
	for _, name := range append(flag.Args(), chosen...) {
		if flag.NArg() > 0 || !slices.Contains(names, name) {
			return fmt.Errorf("unexpected %q; -only takes any of %s", name, strings.Join(names, ","))
		}
	}
	if min(b.repeat, b.services, b.runs, b.entries) < 1 || b.window <= 0 || b.scopes < 0 {
		return errors.New("-n, -services, -runs, -entries and -window must be positive, and -scopes not negative")
	}
	path, err := findProgram(*kranz)
	if err != nil {
		return err
	}
	b.kranz = newKranz(path)
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return b.run(ctx, chosen)
}

func (b *bench) peerFlag(name string, newTool func(path string) tool) {
	flag.Func(name, "measure this "+name+" `binary` too", func(value string) error {
		path, err := findProgram(value)
		b.peers = append(b.peers, newTool(path))
		return err
	})
}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// tools returns kranz and the peers that were given.
func (b *bench) tools() []tool { return append([]tool{b.kranz}, b.peers...) }

func (b *bench) run(ctx context.Context, chosen []string) error {
	manager, err := dbusclient.Locate()
	if err != nil || manager.Embedded {
		return errors.New("a systemd user manager is needed; without one, use contrib/box --user run")
	}
	if b.conn, err = manager.Dial(ctx); err != nil {
		return err
	}
	defer b.conn.Close()
	host, err := b.describeHost(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, e := range experiments {
		if !slices.Contains(chosen, e.name) || ctx.Err() != nil {
			continue
		}
		fmt.Fprintln(os.Stderr, "measuring", e.name)
		t := newTrial(ctx)
		e.run(b, t)
		if t.Err() != nil {
			failures = append(failures, fmt.Errorf("%s: %w", e.name, context.Cause(t)))
		}
	}
	fmt.Print(b.speed.markdown(), b.growth.markdown(), host, "\n")
	return errors.Join(failures...)
}
