package main

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	tailLines   = 50
	talkerLines = 1000
)

func (b *bench) logs(t trial) {
	b.compareTails(t, "`logs --tail 50`", b.tools(), func(*stack) {})
}

// compareTails calls before with the first tool's stack, once the lines are written.
func (b *bench) compareTails(t trial, work string, tools []tool, before func(*stack)) {
	r := &row{work: work, format: millis, subject: ours, base: pm2, limit: 0.15}
	withRunning(t, tools, []service{talker(talkerLines)}, func(stacks []*stack) {
		before(stacks[0])
		pause(t, settle)
		interleave(b.repeat, stacks, func(s *stack) {
			// pm2 guesses where the tail begins and can come back a line short.
			r.add(s.name(), s.query(s.logsCommand(tailLines), floodText, tailLines-1))
		})
	})
	b.speed.keep(t, r)
}

func (b *bench) flood(t trial) {
	kept := &row{work: "Lines kept of " + grouped(floodLines), format: count, subject: ours, limit: floodLines, atLeast: true}
	written := &row{work: "Time to print them (no manager: a pipe to a file)", format: millis, subject: ours, base: noManager, limit: 2}
	readable := &row{work: "The same, until a query shows the last", format: millis, subject: ours, base: noManager}
	contenders := []contender{b.kranz, &direct{piped: true}}
	for _, peer := range b.peers {
		contenders = append(contenders, peer)
	}
	flooder := service{name: "flood", command: strings.Join([]string{report, b.workloadLine("flood"), report, rest}, "; ")}
	interleave(b.repeat, contenders, func(c contender) {
		with(t, c, []service{flooder}, func(s *stack) {
			s.start()
			pause(t, settle)
			begun := time.Now()
			took, _ := s.awaitReports(1, func() { s.ok(os.WriteFile(s.path(floodSignal), nil, 0o600)) })
			written.add(c.name(), took)
			// A tool that dropped the last line never shows it, and then has no such time.
			if s.showsLastLine() {
				readable.add(c.name(), since(begun))
			}
			kept.add(c.name(), float64(distinctLines(s.tail(2*floodLines))))
		})
	})
	b.speed.keep(t, kept, written)
	if readable.samples[ours] != nil {
		b.speed.keep(t, readable)
	}
}

func (s *stack) tail(lines int) []byte {
	if s.name() == noManager {
		return s.output("tail", "-n", strconv.Itoa(lines), s.logOf(s.services[0]))
	}
	return s.output(s.logsCommand(lines)...)
}

func (s *stack) showsLastLine() (shown bool) {
	deadline := time.Now().Add(20 * time.Second)
	s.poll("the last line", func() bool {
		shown = bytes.Contains(s.tail(tailLines), fmt.Append(nil, floodText, " ", floodLines))
		return shown || time.Now().After(deadline)
	})
	return shown
}

// distinctLines counts the flood's lines so that a repeat cannot hide a loss.
func distinctLines(out []byte) int {
	seen := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		if _, number, found := strings.Cut(line, floodText); found {
			seen[strings.TrimSpace(number)] = true
		}
	}
	return len(seen)
}
