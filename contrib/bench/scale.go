package main

import (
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

func (b *bench) manyServices(t trial) {
	among := " among " + grouped(b.services) + ", per service"
	start := growthRow("Start"+among, millisPer, sameCost)
	status := growthRow("`status --json`"+among, millisPer, sameCost)
	stop := growthRow("Stop"+among, millisPer, sameCost)
	// systemd's own growth, which kranz cannot undercut.
	bareStart := growthRow("Start of bare units with hooks"+among, millisPer, 0)
	bareStop := growthRow("Stop of bare units with hooks"+among, millisPer, 0)
	cycle := func(c contender, at size, start, status, stop *row) {
		with(t, c, idleServices(at.n), func(s *stack) {
			took, _ := s.start()
			start.add(at.column, took/float64(at.n))
			pause(t, settle)
			if status != nil {
				status.add(at.column, s.status()/float64(at.n))
			}
			stop.add(at.column, s.stop()/float64(at.n))
		})
	}
	interleave(b.repeat, []size{{small, usual}, {large, b.services}}, func(at size) {
		cycle(b.kranz, at, start, status, stop)
		cycle(bare{conn: b.conn, hooked: true}, at, bareStart, nil, bareStop)
	})
	b.growth.keep(t, start, status, stop, bareStart, bareStop)
}

// manyRuns gives two projects pasts of different lengths, and then times them in turn.
func (b *bench) manyRuns(t trial) {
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
	turn := func(p project) {
		p.output(b.kranz.argv("stop " + talking.name)...)
		took, _ := p.awaitReports(1, func() { p.output(b.kranz.argv("start " + talking.name)...) })
		start.add(p.column, took)
		// The newest run's number proves that every restart was counted.
		runs.add(p.column, p.query(b.kranz.argv("runs"), fmt.Sprint("#", p.n+len(start.samples[p.column])), 1))
		logs.add(p.column, p.query(p.logsCommand(tailLines), floodText, 1))
	}
	withRunning(t, []tool{b.kranz, b.kranz}, []service{talking}, func(stacks []*stack) {
		projects := []project{{size{small, usual}, stacks[0]}, {size{large, b.runs}, stacks[1]}}
		for _, p := range projects {
			for range p.n - 1 {
				// Asking systemd is the quickest way to real, numbered runs.
				p.awaitReports(1, func() { p.finish(b.conn.Restart(t, translate.ServiceUnit(p.id, talking.name))) })
			}
		}
		// Restarts this quick outrun the log budget, and the runs that wait for it take memory.
		pause(t, 15*settle)
		for _, p := range projects {
			memory.add(p.column, p.overhead().megabytes)
		}
		interleave(b.repeat, projects, turn)
	})
	b.growth.keep(t, start, runs, logs, memory)
}
