package terminal

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"kranz/contrib/harness"
)

func (u *user) modes() unix.Termios { return *must(unix.IoctlGetTermios(int(u.tty.Fd()), unix.TCGETS)) }

func TestEveryWayOfLeavingGivesTheKeyboardBack(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	end := r.serve()
	r.launch(`while read -rp 'name? ' name; do echo "hello $name"; done`)
	r.awaitLog("name? ")
	for _, c := range []struct {
		leave func(*user, context.CancelFunc)
		want  error
	}{
		{func(u *user, _ context.CancelFunc) { u.press("bye\r\x1d"); r.awaitLog("hello bye\n") }, nil},
		{func(_ *user, cancel context.CancelFunc) { cancel() }, context.Canceled},
		{func(*user, context.CancelFunc) { end() }, ErrEnded},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		u := r.newUser()
		before := u.modes()
		u.connect(ctx, r).await("name? ")
		if u.modes().Lflag&unix.ICANON != 0 {
			t.Error("the terminal is not raw")
		}
		c.leave(u, cancel)
		u.expectResult(c.want)
		cancel()
		if u.modes() != before {
			t.Errorf("%v: the terminal's modes were not restored", c.want)
		}
		u.press("mine\n")
		if got := string(must(io.ReadAll(io.LimitReader(u.tty, 5)))); got != "mine\n" {
			t.Errorf("%v: the caller then read %q", c.want, got)
		}
	}
	if err := Connect(t.Context(), r.dir, os.Stdin, os.Stdout); !errors.Is(err, ErrEnded) {
		t.Errorf("after the run: got %v", err)
	}
}

func TestServiceFollowsTheWindowAndGetsInterrupts(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.serve()
	r.launch(`trap 'echo interrupted' INT; echo started; while :; do stty size; read -rt 0.02; done`)
	r.awaitLog("started")
	u := r.newUser()
	harness.Resize(t, u.tty, 31, 91)
	u.connect(t.Context(), r).await("31 91")
	harness.Resize(t, u.tty, 52, 172)
	check(syscall.Kill(os.Getpid(), syscall.SIGWINCH))
	u.await("52 172")
	u.press("\x03")
	u.await("interrupted")
}

func TestLeavingAServiceThatReadsNothing(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	r.serve()
	r.launch(`stty raw -echo; echo deaf; exec sleep 600`)
	u := r.newUser().connect(t.Context(), r)
	u.await("deaf")
	u.press(strings.Repeat("x", 4<<20) + "\x1d")
	u.expectResult(nil)
}
