package probe

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kranz/units/linux/proc"
)

// Postgres listens before it takes queries: briefly at a clean start, and for the whole recovery after an unclean stop.

// cannotConnectNow is the field of the error that Postgres then answers with.
const cannotConnectNow = "C57P03\x00"

func postgresStarting(port int) error {
	return Fail(StartingUp, fmt.Sprintf("Postgres takes no queries on port %d", port))
}

// postgresStartup is the first message of a client: its length, protocol 3.0, and a user.
const postgresStartup = "\x00\x00\x00\x17" + "\x00\x03\x00\x00" + "user\x00postgres\x00\x00"

// IsPostgres reports whether a process's name is that of a Postgres server.
func IsPostgres(name string) bool { return name == "postgres" || name == "postmaster" }

// Postgres asks a server's process whether it takes queries on a port. It reads
// the status that pg_ctl reads, since a connection would put errors into its log.
// Only another user's server has to be asked over the network.
func Postgres(ctx context.Context, pid, port int) error {
	const statusLine = 7
	text, err := proc.ReadText("/proc/" + strconv.Itoa(pid) + "/cwd/postmaster.pid")
	if err != nil {
		return Forwarded(ctx, port, true)
	}
	lines := strings.Split(text, "\n")
	if len(lines) > statusLine && slices.Contains([]string{"ready", "standby"}, strings.TrimSpace(lines[statusLine])) {
		return nil
	}
	return postgresStarting(port)
}
