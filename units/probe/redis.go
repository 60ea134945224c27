package probe

import (
	"context"
	"fmt"
	"strings"
)

// IsRedis reports whether a process's name is that of a Redis server.
func IsRedis(name string) bool { return name == "redis-server" || name == "valkey-server" }

// Redis asks a server whether it has loaded its data, which it does after it has begun to listen.
// Any other answer will do, such as a demand for a password or a hang-up for want of TLS.
func Redis(ctx context.Context, port int) error {
	conn, err := dialLocal(ctx, port)
	if err != nil {
		return nil // it listens on another address, where it cannot be asked
	}
	if answer, silent := ask(conn, "PING\r\n"); silent || strings.HasPrefix(answer, "-LOADING") {
		return Fail(StartingUp, fmt.Sprintf("Redis is loading its data, and takes no commands on port %d", port))
	}
	return nil
}
