package main

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// overhead is what the processes of a stack use, its services aside.
type overhead struct {
	megabytes  float64 // PSS
	cpuSeconds float64 // with that of the children they have reaped
}

func (s *stack) overhead() (total overhead) {
	const ticksPerSecond = 100
	for _, p := range s.processes() {
		stat, statErr := p.Stat()
		memory, memoryErr := p.ProcSMapsRollup()
		used, clockErr := cpuTime(p.PID)
		if errors.Join(statErr, memoryErr, clockErr) != nil || stat.Comm == "sleep" {
			continue
		}
		total.megabytes += float64(memory.Pss) / 1e6
		total.cpuSeconds += used.Seconds() + float64(stat.CUTime+stat.CSTime)/ticksPerSecond
	}
	if total.megabytes == 0 {
		s.ok(errors.New("found no process of the manager"))
	}
	return total
}

// cpuTime reads a process's CPU clock, as clock_getcpuclockid(3) names it. /proc counts only in steps of 10 ms.
func cpuTime(pid int) (time.Duration, error) {
	const scheduled = 2
	var used unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|scheduled), &used)
	return time.Duration(used.Nano()), err
}

// idle watches all the tools during the same windows. It leaves out systemd
// and journald, which run with or without kranz.
func (b *bench) idle(t trial) {
	memory := &row{work: "Own memory (PSS), 20 idle services", format: megabytes, subject: ours, limit: 15}
	cpu := &row{work: "Own CPU, the same, as a share of one core", format: percent, subject: ours, limit: 0.1}
	withRunning(t, b.tools(), idleServices(20), func(stacks []*stack) {
		last := make([]overhead, len(stacks))
		// The first window only lets the start die down.
		for i, window := range []time.Duration{5 * settle, b.window, b.window, b.window}[:1+min(b.repeat, 3)] {
			pause(t, window)
			for j, s := range stacks {
				now := s.overhead()
				if i > 0 {
					memory.add(s.name(), now.megabytes)
					cpu.add(s.name(), 100*(now.cpuSeconds-last[j].cpuSeconds)/window.Seconds())
				}
				last[j] = now
			}
		}
	})
	b.speed.keep(t, memory, cpu)
}
