package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// preforkServers hold their port, and leave connections waiting, while a worker loads the application or has failed to.
var preforkServers = []string{"gunicorn", "uwsgi", "puma", "unicorn", "uvicorn", "hypercorn", "fastapi"}

// IsPrefork reports whether a command line is that of such a server. It may follow
// an interpreter, as in "python3 -m gunicorn", or be a title such as "gunicorn: master".
func IsPrefork(commandLine string) bool {
	words := strings.Fields(commandLine)
	return slices.ContainsFunc(words[:min(len(words), 3)], func(word string) bool {
		return slices.Contains(preforkServers, strings.TrimSuffix(path.Base(word), ":"))
	})
}

// Worker finds out whether a worker takes connections. The zero value is ready.
type Worker struct {
	// waiting is a connection that none has taken yet. It is kept, or asking would fill the server's queue.
	waiting net.Conn
}

// Ask sends no request, but ends its own side of one: a worker then hangs up, where the kernel's queue stays silent.
func (w *Worker) Ask(ctx context.Context, port int) error {
	if w.waiting == nil {
		conn, err := dialLocal(ctx, port)
		if err != nil {
			return classify(err)
		}
		_ = conn.(*net.TCPConn).CloseWrite() // the read below has the error
		w.waiting = conn
	}
	_ = w.waiting.SetReadDeadline(time.Now().Add(openFor))
	var answer [1]byte
	_, err := w.waiting.Read(answer[:])
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		w.Close()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return Fail(StartingUp, fmt.Sprintf("no worker takes connections on port %d", port))
	}
	return nil
}

// Close gives up a connection that waits.
func (w *Worker) Close() {
	if w.waiting != nil {
		_ = w.waiting.Close()
		w.waiting = nil
	}
}
