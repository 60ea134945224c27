package dbusclient

import (
	"errors"
	"net"
	"os"
	"slices"
	"testing"
)

// leaveSocket makes the file that a killed server leaves behind.
func leaveSocket(t *testing.T, path string) {
	t.Helper()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	check(t, err)
	listener.SetUnlinkOnClose(false)
	check(t, listener.Close())
}

func TestADeadManagerIsToldFromOneThatIsAway(t *testing.T) {
	m := Manager{RuntimeDir: describe(t, nil, "systemd/").root}
	leaveSocket(t, m.privateSocket())
	bus, err := net.Listen("unix", m.busSocket())
	check(t, err)
	if err := m.gone(); err != nil {
		t.Errorf("with its bus open: got %v", err)
	}
	check(t, bus.Close())

	// With no bus, only waiting tells.
	conn := newConn(m, m.gone)
	defer conn.Close()
	conn.redialTimeout = 0
	_, waited := conn.Version(t.Context())
	leaveSocket(t, m.busSocket())
	for _, err := range []error{waited, m.gone()} {
		if got, ok := errors.AsType[*UnavailableError](err); !ok || got.Error() != managerDown(os.Geteuid()).Error() {
			t.Errorf("got %v", err)
		}
	}
}

func TestMissingGroups(t *testing.T) {
	const manager = "proc/7/status=Gid:\t61000\t61000\t61000\t61000\nGroups:\t61001 61002 \n"
	for name, tt := range map[string]struct {
		shell string
		want  []string
	}{
		"the same":        {"Gid:\t61000\t61000\t61000\t61000\nGroups:\t61000 61001 61002\n", nil},
		"fewer":           {"Gid:\t61000\t61000\t61000\t61000\nGroups:\t\n", nil},
		"after a login":   {"Gid:\t61000\t61000\t61000\t61000\nGroups:\t0 61001 61003\n", []string{"root", "61003"}},
		"after newgrp(1)": {"Gid:\t61003\t61003\t61003\t61003\nGroups:\t61000 61001\n", []string{"61003"}},
	} {
		h := describe(t, nil, manager, "proc/self/status="+tt.shell)
		if got := h.missingGroups(7); !slices.Equal(got, tt.want) {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
		if got := h.missingGroups(8); got != nil {
			t.Errorf("%s, of a manager that has gone: got %q", name, got)
		}
	}
}

func TestAManagerInANamespaceBelowOursHasOtherPIDs(t *testing.T) {
	h := describe(t, nil, "proc/self/status=NSpid:\t90\n", "proc/7/status=NSpid:\t7\n", "proc/8/status=NSpid:\t8\t2\n")
	if got := []bool{h.otherPIDNamespace(7), h.otherPIDNamespace(8), h.otherPIDNamespace(9)}; !slices.Equal(got, []bool{false, true, false}) {
		t.Errorf("got %v", got)
	}
}
