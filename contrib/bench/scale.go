package main

import (
	"context"
	"fmt"

	"kranz/translate"
)

// The columns of the growth table, and what counts there as about the same.
const (
	small, large = "at 100", "at scale"
	sameCost     = 1.5
	sameMemory   = 1.25
)

func growthRow(work, format string, limit float64) *row {
	return &row{work: work, format: format, subject: large, base: small, limit: limit}
}

type size struct {
	column string
	n      int
}

func (b *bench) manyServices(ctx context.Context) error {
	among := " among " + grouped(b.services) + ", per service"
	start := growthRow("Start"+among, millisPer, sameCost)
	status := growthRow("`status --json`"+among, millisPer, sameCost)
	stop := growthRow("Stop"+among, millisPer, sameCost)
	// systemd's own growth, which kranz cannot undercut.
	bareStart := growthRow("Start of bare units with hooks"+among, millisPer, 0)
	bareStop := growthRow("Stop of bare units with hooks"+among, millisPer, 0)
	cycle := func(c contender, at size, start, status, stop *row) error {
		return with(ctx, c, idleServices(at.n), func(s *stack) error {
			took, _, err := s.start(ctx)
			if err != nil {
				return err
			}
			start.add(at.column, took/float64(at.n))
			if err := pause(ctx, settle); err != nil {
				return err
			}
			if status != nil {
				if took, err = s.status(ctx); err != nil {
					return err
				}
				status.add(at.column, took/float64(at.n))
			}
			took, err = s.stop(ctx)
			stop.add(at.column, took/float64(at.n))
			return err
		})
	}
	err := interleave(b.repeat, []size{{small, usual}, {large, b.services}}, func(at size) error {
		if err := cycle(b.kranz, at, start, status, stop); err != nil {
			return err
		}
		return cycle(bare{conn: b.conn, hooked: true}, at, bareStart, nil, bareStop)
	})
	return b.growth.keep(err, start, status, stop, bareStart, bareStop)
}

// manyRuns gives two projects pasts of different lengths, and then times them in turn.
func (b *bench) manyRuns(ctx context.Context) error {
	after := " after " + grouped(b.runs) + " runs"
	start := growthRow("A start"+after, millis, sameCost)
	runs := growthRow("`runs`"+after, millis, sameCost)
	logs := growthRow("`logs --tail 50`"+after, millis, sameCost)
	memory := growthRow("The monitor's memory (PSS)"+after, megabytes, sameMemory)
	talking := talker(1)
	type project struct {
		size
		*stack
	}
	turn := func(p project) error {
		if _, err := p.output(ctx, b.kranz.argv("stop "+talking.name)); err != nil {
			return err
		}
		took, _, err := p.awaitReports(ctx, 1, func() error {
			_, err := p.output(ctx, b.kranz.argv("start "+talking.name))
			return err
		})
		if err != nil {
			return err
		}
		start.add(p.column, took)
		// The newest run's number proves that every restart was counted.
		if took, err = p.query(ctx, b.kranz.argv("runs"), fmt.Sprint("#", p.n+len(start.samples[p.column])), 1); err != nil {
			return err
		}
		runs.add(p.column, took)
		took, err = p.query(ctx, p.logsCommand(tailLines), floodText, 1)
		logs.add(p.column, took)
		return err
	}
	err := withRunning(ctx, []tool{b.kranz, b.kranz}, []service{talking}, func(stacks []*stack) error {
		projects := []project{{size{small, usual}, stacks[0]}, {size{large, b.runs}, stacks[1]}}
		for _, p := range projects {
			if err := b.restart(ctx, p.stack, p.n-1); err != nil {
				return err
			}
		}
		// Restarts this quick outrun the log budget, and the runs that wait for it take memory.
		if err := pause(ctx, 15*settle); err != nil {
			return err
		}
		for _, p := range projects {
			used, err := p.overhead()
			if err != nil {
				return err
			}
			memory.add(p.column, used.megabytes)
		}
		return interleave(b.repeat, projects, turn)
	})
	return b.growth.keep(err, start, runs, logs, memory)
}

// restart asks systemd, which is the quickest way to real, numbered runs.
func (b *bench) restart(ctx context.Context, s *stack, times int) error {
	for range times {
		_, _, err := s.awaitReports(ctx, 1, func() error {
			job, err := b.conn.Restart(ctx, translate.ServiceUnit(s.id, s.services[0].name))
			if err != nil {
				return err
			}
			return finish(ctx, job)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
