package ports

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listen(t testing.TB, network, address string) (*net.TCPListener, int) {
	t.Helper()
	l := must(net.Listen(network, address)).(*net.TCPListener)
	t.Cleanup(func() { _ = l.Close() })
	return l, l.Addr().(*net.TCPAddr).Port
}

// share starts a process that holds the listener too.
func share(t *testing.T, l *net.TCPListener) int {
	t.Helper()
	file := must(l.File())
	defer func() { _ = file.Close() }()
	cmd := exec.Command("sh", "-c", "echo; read -r line")
	cmd.ExtraFiles = []*os.File{file}
	stdin, stdout := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stdin.Close(); _ = cmd.Wait() })
	must(stdout.Read(make([]byte, 1)))
	return cmd.Process.Pid
}

func TestListeningSeesBothFamiliesAndNoConnections(t *testing.T) {
	for _, c := range []struct{ network, host string }{{"tcp4", "127.0.0.1"}, {"tcp4", "0.0.0.0"}, {"tcp6", "::1"}, {"tcp", "::"}} {
		l, port := listen(t, c.network, net.JoinHostPort(c.host, "0"))
		conn := must(net.Dial("tcp", l.Addr().String()))
		got := must(Listening(port))
		_ = conn.Close()
		if len(got) != 1 || got[0].Inode == 0 || got[0] != (Listener{Port: port, Address: c.host, Protocol: "tcp", Inode: got[0].Inode, UID: os.Getuid(), CgroupID: got[0].CgroupID}) {
			t.Errorf("%s: got %+v", c.host, got)
		}
	}
}

func TestNetlinkAndProcAgreeOnManyListeners(t *testing.T) {
	var mine []int
	for range 100 {
		_, v4 := listen(t, "tcp4", "127.0.0.2:0")
		_, v6 := listen(t, "tcp6", "[::1]:0")
		mine = append(mine, v4, v6)
	}
	own := func(all []Listener) map[uint64]Listener {
		holders, _ := findHolders(all, []int{os.Getpid()})
		found := map[uint64]Listener{}
		for _, l := range all {
			if len(holders[l.Inode]) > 0 {
				l.CgroupID = 0 // the tables do not have it
				found[l.Inode] = l
			}
		}
		return found
	}
	diag, table := own(must(diagListeners())), own(must(tableListeners()))
	if diff := cmp.Diff(table, diag); diff != "" || len(diag) != len(mine) {
		t.Errorf("found %d of %d listeners\n%s", len(diag), len(mine), diff)
	}
}

func TestInspectNamesTheTopmostHolder(t *testing.T) {
	l, port := listen(t, "tcp4", "127.0.0.1:0")
	child := share(t, l)
	if got := must(Inspect(port))[0]; got.PID != os.Getpid() || !strings.HasPrefix(got.Cgroup, "/") {
		t.Errorf("shared with a child: got %+v", got)
	}
	_ = l.Close()
	if got := must(Inspect(port))[0]; got.PID != child || got.Process != "sh" || got.Command != "" {
		t.Errorf("held by the child alone: got %+v", got)
	}
}

func TestListenerWithNoVisibleHolderHasNoPID(t *testing.T) {
	l, port := listen(t, "tcp4", "127.0.0.1:0")
	// A descriptor in flight shows in no process, like one of another user.
	pair := must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0))
	defer func() { _, _ = unix.Close(pair[0]), unix.Close(pair[1]) }()
	file := must(l.File())
	must(unix.SendmsgN(pair[0], []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0))
	_, _ = file.Close(), l.Close()
	if got := must(Inspect(port)); len(got) != 1 || got[0].PID != 0 || got[0].Process != "" {
		t.Errorf("got %+v", got)
	}
}

func TestAListenerNamesItsUserAndItsCgroup(t *testing.T) {
	_, port := listen(t, "tcp4", "127.0.0.1:0")
	l := must(Listening(port))[0]
	if want := proc.CgroupID(proc.Cgroup(os.Getpid())); l.UID != os.Getuid() || l.CgroupID != want || want == 0 {
		t.Errorf("got %+v, want the cgroup %d", l, want)
	}
	if l.guessHolder([]int{os.Getpid()}); l.PID != os.Getpid() {
		t.Errorf("its likely holder is %d", l.PID)
	}
}

func TestFreeSeesEveryKindOfHolder(t *testing.T) {
	for _, address := range []string{"127.0.0.2:0", "[::1]:0"} {
		if _, port := listen(t, "tcp", address); Free(port) {
			t.Errorf("a listener on %s was missed", address)
		}
	}
	port := must(Pick(nil))
	fd := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0))
	if err := unix.Bind(fd, &unix.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		t.Fatal(err)
	}
	if Free(port) {
		t.Error("a bound socket was missed")
	}
	_ = unix.Close(fd)
	if !Free(port) || Free(0) || Free(65536) {
		t.Errorf("Free(%d, 0, 65536) = %v, %v, %v", port, Free(port), Free(0), Free(65536))
	}
}

func TestAPortIsFreeOnlyIfThisUserMayBindIt(t *testing.T) {
	const port = 987
	listener, err := net.Listen("tcp", "127.0.0.1:987")
	if err == nil {
		_ = listener.Close()
	}
	if Free(port) != (err == nil) {
		t.Errorf("Free(%d) = %v, and listening gave %v", port, Free(port), err)
	}
}

func TestPickKeepsToItsRange(t *testing.T) {
	if port := must(pickBelow(20100, func(p int) bool { return p < 20050 })); port < 20050 || port >= 20100 {
		t.Errorf("below 20100: got %d", port)
	}
	if port := must(pickBelow(1024, nil)); port < 20000 || port > 29999 {
		t.Errorf("with every port ephemeral: got %d", port)
	}
	if port, err := Pick(func(int) bool { return true }); err == nil {
		t.Errorf("with every port taken: got %d", port)
	}
}
