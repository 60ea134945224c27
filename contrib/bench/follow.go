package main

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

// follow times lines from their writing to a service's input, which it copies, until a follower prints them.
func (b *bench) follow(t trial) {
	const linesPerTurn = 10
	r := &row{work: "A line reaches `logs --follow`", format: millis, subject: ours, limit: 10}
	echo := service{name: "echo", command: fmt.Sprintf("mkfifo input; %s; exec cat <>input", report)}
	interleave(b.repeat, b.tools(), func(c tool) {
		with(t, c, []service{echo}, func(s *stack) {
			s.start()
			for _, took := range s.timeFollower(linesPerTurn) {
				r.add(c.name(), took)
			}
		})
	})
	b.speed.keep(t, r)
}

func (s *stack) timeFollower(lines int) (times []float64) {
	if s.trial.Err() != nil {
		return nil // with no service to read it, opening the FIFO would block
	}
	input, err := os.OpenFile(s.path("input"), os.O_WRONLY, 0)
	s.ok(err)
	defer func() { s.ok(input.Close()) }()
	ctx, cancel := context.WithTimeout(s.trial, waitLimit)
	defer cancel()
	t := s.contender.(tool)
	follower := s.command(ctx, t.argv(fmt.Sprintf(t.followLine, s.services[0].name))...)
	pipe, err := follower.StdoutPipe()
	if !s.ok(err) || !s.ok(follower.Start()) {
		return nil
	}
	defer func() {
		cancel()
		_ = follower.Wait() // It reports the kill.
	}()

	printed := bufio.NewScanner(pipe)
	for i, rest := 0, settle; i < lines; i++ {
		pause(ctx, rest)
		// An odd pause keeps the lines out of step with any polling.
		rest = 20*time.Millisecond + rand.N(200*time.Millisecond)
		line := fmt.Sprintf("line %d ends", i)
		begun := time.Now()
		_, err := fmt.Fprintln(input, line)
		s.ok(err)
		for !strings.Contains(printed.Text(), line) {
			if !printed.Scan() {
				s.ok(fmt.Errorf("the follower ended before %q", line))
				return nil
			}
		}
		times = append(times, since(begun))
	}
	return times
}
