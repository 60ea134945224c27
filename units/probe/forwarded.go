package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// openFor is how long a connection through a forwarder must stay open. One with nothing behind it hangs up at once.
const openFor = 200 * time.Millisecond

// Forwarded tries a local port that a forwarder or the firewall passes on to a container.
// With postgres it also asks whether the server there takes queries.
func Forwarded(ctx context.Context, port int, postgres bool) error {
	conn, err := dialLocal(ctx, port)
	if err != nil {
		return classify(err)
	}
	defer func() { _ = conn.Close() }()
	if postgres {
		_, _ = conn.Write(postgresStartup()) // the read below has the error
	}
	_ = conn.SetReadDeadline(time.Now().Add(openFor))
	var answer [256]byte
	n, err := conn.Read(answer[:])
	switch {
	case n > 0 && postgres && answer[0] == 'E' && bytes.Contains(answer[:n], []byte(cannotConnectNow)):
		return postgresStarting(port)
	case n > 0, errors.Is(err, os.ErrDeadlineExceeded):
		return nil
	}
	return Fail(NotForwarded, fmt.Sprintf("nothing answers behind the forwarder of port %d", port))
}
