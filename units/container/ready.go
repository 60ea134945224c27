package container

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"kranz/units/linux/ports"
	"kranz/units/linux/proc"
	"kranz/units/probe"
)

// Answers fails unless the container in a cgroup takes requests on its port target, which the host has as
// published, or not at all if that is 0. It reads the container's sockets, since a forwarder takes connections regardless.
func Answers(ctx context.Context, cgroupDir string, target, published int) error {
	pids, _ := proc.Processes(cgroupDir) // a container that has ended has none
	listeners := Listeners(pids, target)
	reachable := func(l ports.Listener) bool {
		address, _ := netip.ParseAddr(l.Address) // it is the kernel's
		return !address.IsLoopback()
	}
	var names, titles []string
	for _, pid := range pids {
		names = append(names, proc.Name(pid))
		titles = append(titles, proc.CommandLine(pid))
	}
	switch {
	case len(listeners) == 0:
		return probe.Fail(probe.StartingUp, fmt.Sprintf("nothing in its container listens on port %d", target))
	case !slices.ContainsFunc(listeners, reachable):
		return probe.Fail(probe.StartingUp, fmt.Sprintf("its container listens on port %d only at its own localhost, not at 0.0.0.0", target))
	case slices.ContainsFunc(names, probe.IsPostgres) && !slices.ContainsFunc(titles, followsRecovery):
		return probe.Fail(probe.StartingUp, fmt.Sprintf("Postgres takes no queries on port %d", target))
	case slices.ContainsFunc(names, probe.IsRedis) && published != 0:
		return probe.Redis(ctx, published)
	}
	return nil
}

// Listeners returns the sockets on some ports of the container that has these processes.
func Listeners(pids []int, numbers ...int) []ports.Listener {
	for _, pid := range pids {
		if all, err := ports.ListeningBeside(pid); err == nil {
			return slices.DeleteFunc(all, func(l ports.Listener) bool { return !slices.Contains(numbers, l.Port) })
		}
	}
	return nil
}

// followsRecovery reports whether a process is one that Postgres has only while it takes queries.
// The server's files are another user's, and a connection would put errors into its log.
func followsRecovery(title string) bool {
	title = strings.ReplaceAll(title, "wal ", "wal") // before version 11 it was two words
	return strings.HasPrefix(title, "postgres: ") && (strings.Contains(title, " walwriter") || strings.Contains(title, " walreceiver"))
}

// Verdict is that of the container's healthcheck, with the check's last output. Known is false if it has none.
func (d *Details) Verdict() (known bool, err error) {
	health := d.State.Health
	switch {
	case d.State.Paused:
		return true, probe.Fail(probe.StartingUp, "its container is paused")
	case !d.State.Running:
		return true, probe.Fail(probe.StartingUp, "its container is not running")
	case health.Status == "" || health.Status == "none":
		return false, nil
	case health.Status == "healthy":
		return true, nil
	}
	said := "its container's healthcheck has not passed"
	if len(health.Log) > 0 {
		const most = 300
		output := strings.Join(strings.Fields(health.Log[len(health.Log)-1].Output), " ")
		said = strings.TrimSuffix(said+": "+strings.ToValidUTF8(output[max(0, len(output)-most):], ""), ": ")
	}
	return true, probe.Fail(health.Status, said)
}
