package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"time"
)

// follow times lines from their writing to a service's input, which it copies, until a follower prints them.
func (b *bench) follow(ctx context.Context) error {
	const linesPerTurn = 10
	r := &row{work: "A line reaches `logs --follow`", format: millis, subject: ours, limit: 10}
	echo := service{name: "echo", command: fmt.Sprintf("mkfifo input; %s; exec cat <>input", report)}
	err := interleave(b.repeat, b.tools(), func(t tool) error {
		return with(ctx, t, []service{echo}, func(s *stack) error {
			if _, _, err := s.start(ctx); err != nil {
				return err
			}
			times, err := s.timeFollower(ctx, linesPerTurn)
			for _, took := range times {
				r.add(t.name(), took)
			}
			return err
		})
	})
	return b.speed.keep(err, r)
}

func (s *stack) timeFollower(ctx context.Context, lines int) (times []float64, err error) {
	input, err := os.OpenFile(s.path("input"), os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, input.Close()) }()
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	t := s.contender.(tool)
	argv := t.argv(fmt.Sprintf(t.followLine, s.services[0].name))
	follower := s.command(ctx, argv[0], argv[1:]...)
	pipe, err := follower.StdoutPipe()
	if err == nil {
		err = follower.Start()
	}
	if err != nil {
		return nil, err
	}
	defer func() {
		cancel()
		_ = follower.Wait() // It reports the kill.
	}()

	printed := bufio.NewScanner(pipe)
	for i, rest := 0, settle; i < lines; i++ {
		if err := pause(ctx, rest); err != nil {
			return nil, err
		}
		// An odd pause keeps the lines out of step with any polling.
		rest = 20*time.Millisecond + rand.N(200*time.Millisecond)
		line := fmt.Sprintf("line %d ends", i)
		begun := time.Now()
		if _, err := fmt.Fprintln(input, line); err != nil {
			return nil, err
		}
		for !strings.Contains(printed.Text(), line) {
			if !printed.Scan() {
				return nil, fmt.Errorf("the follower ended before %q", line)
			}
		}
		times = append(times, since(begun))
	}
	return times, nil
}
