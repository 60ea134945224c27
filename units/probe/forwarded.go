package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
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
	request := ""
	if postgres {
		request = postgresStartup
	}
	switch answer, silent := ask(conn, request); {
	case postgres && strings.HasPrefix(answer, "E") && strings.Contains(answer, cannotConnectNow):
		return postgresStarting(port)
	case answer != "", silent:
		return nil
	}
	return Fail(NotForwarded, fmt.Sprintf("nothing answers behind the forwarder of port %d", port))
}

// ask sends a request, which may be empty, and then hangs up. It returns the start
// of the answer, or silent if the connection has stayed open without one.
func ask(conn net.Conn, request string) (answer string, silent bool) {
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(openFor))
	_, _ = io.WriteString(conn, request) // the read below has the error
	var start [256]byte
	n, err := conn.Read(start[:])
	return string(start[:n]), errors.Is(err, os.ErrDeadlineExceeded)
}
