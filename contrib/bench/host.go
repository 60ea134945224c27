package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// describeHost returns the sentence that goes under the tables.
func (b *bench) describeHost(ctx context.Context) (string, error) {
	version, err := b.conn.Version(ctx)
	if err != nil {
		return "", err
	}
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	cpus, err := proc.CPUInfo()
	var system unix.Sysinfo_t
	var kernel unix.Utsname
	if err := errors.Join(err, unix.Sysinfo(&system), unix.Uname(&kernel)); err != nil {
		return "", err
	}
	const loadScale = 1 << 16
	return fmt.Sprintf("Medians of %d on %d × %s, %.0f GiB, Linux %s, systemd %d; load %.1f at the start.",
		b.repeat, runtime.NumCPU(), cpus[0].ModelName, float64(system.Totalram)*float64(system.Unit)/(1<<30),
		unix.ByteSliceToString(kernel.Release[:]), version, float64(system.Loads[0])/loadScale), nil
}
