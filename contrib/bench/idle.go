package main

import (
	"context"
	"errors"
	"time"
)

// overhead is what the processes of a stack use, its services aside.
type overhead struct {
	megabytes  float64 // PSS
	cpuSeconds float64 // with that of the children they have reaped
}

func (s *stack) overhead() (overhead, error) {
	const ticksPerSecond = 100
	processes, err := s.processes()
	var total overhead
	for _, p := range processes {
		stat, statErr := p.Stat()
		memory, memoryErr := p.ProcSMapsRollup()
		if statErr != nil || memoryErr != nil || stat.Comm == "sleep" {
			continue
		}
		total.megabytes += float64(memory.Pss) / 1e6
		total.cpuSeconds += stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/ticksPerSecond
	}
	if err == nil && total.megabytes == 0 {
		err = errors.New("found no process of the manager")
	}
	return total, err
}

// idle watches all the tools during the same windows. It leaves out systemd
// and journald, which run with or without kranz.
func (b *bench) idle(ctx context.Context) error {
	memory := &row{work: "Own memory (PSS), 20 idle services", format: megabytes, subject: ours, limit: 15}
	cpu := &row{work: "Own CPU, the same, as a share of one core", format: percent, subject: ours, limit: 0.1}
	err := withRunning(ctx, b.tools(), idleServices(20), func(stacks []*stack) error {
		last := make([]overhead, len(stacks))
		// The first window only lets the start die down.
		for i, window := range []time.Duration{5 * settle, b.window, b.window, b.window}[:1+min(b.repeat, 3)] {
			if err := pause(ctx, window); err != nil {
				return err
			}
			for j, s := range stacks {
				now, err := s.overhead()
				if err != nil {
					return err
				}
				if i > 0 {
					memory.add(s.name(), now.megabytes)
					cpu.add(s.name(), 100*(now.cpuSeconds-last[j].cpuSeconds)/window.Seconds())
				}
				last[j] = now
			}
		}
		return nil
	})
	return b.speed.keep(err, memory, cpu)
}
