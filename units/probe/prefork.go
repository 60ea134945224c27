package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// preforkServers listen first, and leave connections waiting while a worker loads the application.
var preforkServers = []string{"gunicorn", "uwsgi", "puma", "unicorn"}

// IsPrefork reports whether a command line is that of such a server. It may follow
// an interpreter, as in "python3 -m gunicorn", or be a title such as "gunicorn: master".
func IsPrefork(commandLine string) bool {
	words := strings.Fields(commandLine)
	return slices.ContainsFunc(words[:min(len(words), 3)], func(word string) bool {
		return slices.Contains(preforkServers, strings.TrimSuffix(path.Base(word), ":"))
	})
}

// Worker asks whether a worker takes connections. It sends no request, but ends its
// own side of one: a worker then hangs up, where the kernel's queue stays silent.
func Worker(ctx context.Context, port int) error {
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	conn, err := Target{}.dial(ctx, "localhost", strconv.Itoa(port))
	if err != nil {
		return classify(err)
	}
	defer func() { _ = conn.Close() }()
	_ = conn.(*net.TCPConn).CloseWrite() // the read below has the error
	_ = conn.SetReadDeadline(time.Now().Add(openFor))
	var answer [1]byte
	if _, err := conn.Read(answer[:]); err != nil && !errors.Is(err, io.EOF) {
		return Fail(StartingUp, fmt.Sprintf("no worker takes connections on port %d", port))
	}
	return nil
}
