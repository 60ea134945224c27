package main

import (
	"bytes"
	"context"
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

func (b *bench) logs(ctx context.Context) error {
	return b.compareTails(ctx, "`logs --tail 50`", b.tools(), func(*stack) error { return nil })
}

// compareTails calls before with the first tool's stack, once the lines are written.
func (b *bench) compareTails(ctx context.Context, work string, tools []tool, before func(*stack) error) error {
	r := &row{work: work, format: millis, subject: ours, base: pm2, limit: 0.15}
	err := withRunning(ctx, tools, []service{talker(talkerLines)}, func(stacks []*stack) error {
		if err := before(stacks[0]); err != nil {
			return err
		}
		if err := pause(ctx, settle); err != nil {
			return err
		}
		return interleave(b.repeat, stacks, func(s *stack) error {
			// pm2 guesses where the tail begins and can come back a line short.
			took, err := s.query(ctx, s.logsCommand(tailLines), floodText, tailLines-1)
			r.add(s.name(), took)
			return err
		})
	})
	return b.speed.keep(err, r)
}

func (b *bench) flood(ctx context.Context) error {
	kept := &row{work: "Lines kept of " + grouped(floodLines), format: count, subject: ours, limit: floodLines, atLeast: true}
	written := &row{work: "Time to print them (no manager: a pipe to a file)", format: millis, subject: ours, base: noManager, limit: 2}
	readable := &row{work: "The same, until a query shows the last", format: millis, subject: ours, base: noManager}
	contenders := []contender{b.kranz, &direct{piped: true}}
	for _, peer := range b.peers {
		contenders = append(contenders, peer)
	}
	flooder := service{name: "flood", command: strings.Join([]string{report, b.workloadLine("flood"), report, rest}, "; ")}
	err := interleave(b.repeat, contenders, func(c contender) error {
		return with(ctx, c, []service{flooder}, func(s *stack) error {
			if _, _, err := s.start(ctx); err != nil {
				return err
			}
			if err := pause(ctx, settle); err != nil {
				return err
			}
			begun := time.Now()
			took, _, err := s.awaitReports(ctx, 1, func() error { return os.WriteFile(s.path(floodSignal), nil, 0o600) })
			if err != nil {
				return err
			}
			written.add(c.name(), took)
			// A tool that dropped the last line never shows it, and then has no such time.
			shown, err := s.showsLastLine(ctx)
			if err != nil {
				return err
			}
			if shown {
				readable.add(c.name(), since(begun))
			}
			out, err := s.tail(ctx, 2*floodLines)
			kept.add(c.name(), float64(distinctLines(out)))
			return err
		})
	})
	if readable.samples[ours] == nil {
		return b.speed.keep(err, kept, written)
	}
	return b.speed.keep(err, kept, written, readable)
}

func (s *stack) tail(ctx context.Context, lines int) ([]byte, error) {
	if s.name() == noManager {
		return s.output(ctx, []string{"tail", "-n", strconv.Itoa(lines), s.services[0].name + ".log"})
	}
	return s.output(ctx, s.logsCommand(lines))
}

func (s *stack) showsLastLine(ctx context.Context) (shown bool, err error) {
	deadline := time.Now().Add(20 * time.Second)
	err = poll(ctx, "the last line", func() (bool, error) {
		out, err := s.tail(ctx, tailLines)
		shown = bytes.Contains(out, fmt.Append(nil, floodText, " ", floodLines))
		return shown || time.Now().After(deadline), err
	})
	return shown, err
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
