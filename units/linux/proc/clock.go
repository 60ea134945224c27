package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// Monotonic reads the clock that systemd and journald use. It is the same in every process, and stands still in a suspend.
func Monotonic() time.Duration { return readClock(unix.CLOCK_MONOTONIC) }

// Uptime is Monotonic with the suspends counted.
func Uptime() time.Duration { return readClock(unix.CLOCK_BOOTTIME) }

func readClock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // it fails only for a clock that does not exist
	return time.Duration(now.Nano())
}
