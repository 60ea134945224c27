// Package faults_test runs a stack through random commands and random faults,
// and checks after each step that kranz has kept its promises.
//
// The default run is short. A long one takes a count and a seed, 0 for a new one:
//
//	go test ./contrib/faults -v -timeout 0 -run Promises -faults 1000 -seed 0
//
// The seed fixes the steps and their delays, but not how the processes are
// scheduled, so a failure may take several runs to show again.
package faults_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"kranz/contrib/harness"
)

var (
	faultCount = flag.Int("faults", 30, "how many faults must strike")
	seedFlag   = flag.Uint64("seed", 1, "the seed of the steps; 0 picks one")
)

// stepsPerRuntime is how often the runtime is taken down and brought up again.
const stepsPerRuntime = 15

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "count" {
		count(os.Args[2], os.Args[3:])
	}
	harness.Main(m)
}

func TestPromisesHoldUnderFaults(t *testing.T) {
	seed := *seedFlag
	if seed == 0 {
		seed = rand.Uint64()
	}
	w := newWorld(t)
	p := &planner{Rand: rand.New(rand.NewPCG(seed, 0)), menu: w.menu()}
	t.Logf("seed %d; the faults are: %s", seed, p.menu)

	var history []string
	start := time.Now()
	struck, total := map[string]int{}, 0
	defer func() {
		t.Logf("the steps of -seed %d:\n%s", seed, strings.Join(history, "\n"))
		if t.Failed() {
			t.Log(w.describe())
		}
	}()
	take := func(s *step) {
		began := time.Since(start)
		w.run(s)
		history = append(history, fmt.Sprintf("%d. [%.1fs to %.1fs] %s", len(history)+1, began.Seconds(), time.Since(start).Seconds(), s))
		w.check(s)
		for _, f := range s.faults {
			if f.struck {
				struck[f.name]++
				total++
			}
		}
	}
	for total < *faultCount {
		w.install()
		take(p.up())
		for i := 0; i < stepsPerRuntime && total < *faultCount; i++ {
			take(p.any())
		}
		down := p.down()
		take(down)
		w.checkNothingLeft(down)
	}

	for _, name := range slices.Sorted(maps.Keys(struck)) {
		t.Logf("%4d %s", struck[name], name)
	}
	t.Logf("%d faults in %d steps; %s", total, len(history), w.output)
}
