package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// stream is buffered output that knows whether it is a terminal. A failed
// write is kept, and reported by Flush.
type stream struct {
	*bufio.Writer
	// raw is what is beneath the buffer, and terminal the same if it is one.
	raw      io.Writer
	terminal *os.File
	// redraws says that the cursor can be moved.
	redraws, colour bool
}

func newStream(w io.Writer) *stream {
	s := &stream{Writer: bufio.NewWriterSize(w, 64<<10), raw: w, terminal: terminalOf(w)}
	s.redraws = s.terminal != nil && os.Getenv("TERM") != "dumb"
	s.colour = s.redraws && os.Getenv("NO_COLOR") == ""
	return s
}

// terminalOf returns the file of a reader or writer that is a terminal, or nil.
func terminalOf(stream any) *os.File {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

func (s *stream) text(text string) { _, _ = s.WriteString(text) }

func (s *stream) line(format string, args ...any) { _, _ = fmt.Fprintf(s, format+"\n", args...) }

// lines prints a line for each item.
func (s *stream) lines(format string, items []string) {
	for _, item := range items {
		s.line(format, plainLines(item))
	}
}

// untilUnread returns a context that ends when the stream is a pipe whose reader has
// left, as `grep -m1` does. A write would tell too, but there may never be another.
func (s *stream) untilUnread(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if file, ok := s.raw.(*os.File); ok && s.terminal == nil {
		watched := []unix.PollFd{{Fd: int32(file.Fd())}}
		go func() {
			for {
				if _, err := unix.Poll(watched, -1); err != unix.EINTR {
					break
				}
			}
			if watched[0].Revents&unix.POLLERR != 0 {
				cancel()
			}
		}()
	}
	return ctx, cancel
}

// size returns the terminal's columns and rows.
func (s *stream) size() (width, height int) {
	width, height, err := term.GetSize(int(s.terminal.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

// style is the parameters of an SGR escape sequence.
type style string

const (
	bold    style = "1"
	dim     style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	blue    style = "34"
	magenta style = "35"
	cyan    style = "36"
)

func (s *stream) paint(st style, text string) string {
	if !s.colour || st == "" || text == "" {
		return text
	}
	return "\x1b[" + string(st) + "m" + text + "\x1b[0m"
}

// styleOf returns the style of a phase, status, health, verdict or level.
func styleOf(word string) style {
	switch word {
	case "ready", "running", "alive", "completed", "succeeded", "listening", "ok", "info":
		return green
	case "waiting", "starting", "restarting", "stopping", "checking", "not ready", "unknown", "cancelled", "warn":
		return yellow
	case "failed", "blocked", "unhealthy", "timed_out", "fail", "error":
		return red
	case "stopped", "idle", "free", "debug":
		return dim
	}
	return ""
}

// state returns a phase, status, health or verdict in its colour.
func (s *stream) state(word string) string { return s.paint(styleOf(word), word) }
