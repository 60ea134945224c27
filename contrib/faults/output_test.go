package faults_test

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// output is what `kranz logs` has shown of each run, by the name of its tally.
type output struct {
	// checked is when the last check began: all that was printed before it has been seen.
	checked time.Time
	runs    map[string]*shown
}

type shown struct {
	lines map[int]bool
	// upTo is the number of lines that are accounted for.
	upTo int
	// announced counts the lines that are missing and were said to be.
	announced int
}

func newOutput() *output { return &output{checked: time.Now(), runs: map[string]*shown{}} }

func (o *output) run(name string) *shown {
	if o.runs[name] == nil {
		o.runs[name] = &shown{lines: map[int]bool{}}
	}
	return o.runs[name]
}

func (o *output) String() string {
	lines, announced := 0, 0
	for _, run := range o.runs {
		lines, announced = lines+run.upTo, announced+run.announced
	}
	return fmt.Sprintf("%d runs printed %d lines, of which %d were lost and announced", len(o.runs), lines, announced)
}

// checkOutput requires each line printed so far to be shown, once and in order, or its loss to be announced.
func (w *world) checkOutput() {
	began := time.Now()
	tallies, err := os.ReadDir(w.Path("runs"))
	w.must(err)
	printed := map[string]int{}
	for _, tally := range tallies {
		info, err := tally.Info()
		w.must(err)
		printed[tally.Name()] = int(info.Size())
	}
	w.eventually(func() string {
		announced := w.readOutput()
		for name, count := range printed {
			for run := w.output.run(name); run.upTo < count; run.upTo++ {
				if line := run.upTo + 1; !run.lines[line] && !announced[name] {
					return fmt.Sprintf("line %d of the %d of %s is lost, unannounced", line, count, name)
				} else if !run.lines[line] {
					run.announced++
				}
			}
		}
		return ""
	})
	w.output.checked = began
}

// readOutput takes in what is new, and returns the runs of which output is said to be missing.
func (w *world) readOutput() (announced map[string]bool) {
	var events []struct {
		Stream, Source, Text string
		Run                  int
	}
	// The margin is for the time that kranz takes to start.
	since := time.Since(w.output.checked) + 5*time.Second
	w.JSON(&events, "logs", "--with-actions", "--all", "--since", since.String())
	announced = map[string]bool{}
	last := map[string]int{}
	for _, e := range events {
		name := fileName(fmt.Sprintf("%s#%d", e.Stream, e.Run))
		if e.Source == "kranz" {
			announced[name] = announced[name] || strings.Contains(e.Text, "missing")
			continue
		}
		line, err := strconv.Atoi(e.Text)
		if err != nil || line <= last[name] {
			w.t.Fatalf("%s shows %q after line %d", name, e.Text, last[name])
		}
		last[name], w.output.run(name).lines[line] = line, true
	}
	return announced
}
