package e2e_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	sdbus "github.com/coreos/go-systemd/v22/dbus"
	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"

	"kranz/contrib/harness"
	"kranz/dbusclient"
)

// imitate makes the test binary one of the programs that do something to their own
// process and then execute a command: `$TEST PROGRAM COMMAND...`. It returns if args name none.
func imitate(args []string) {
	if len(args) < 2 {
		return
	}
	runtime.LockOSThread() // a filter binds only its thread
	defer runtime.UnlockOSThread()
	var err error
	switch args[0] {
	case "snap":
		err = enterScope()
	case "no-sockets":
		err = refuse(unix.SYS_SOCKET)
	case "no-connect":
		err = refuse(unix.SYS_CONNECT)
	default:
		return
	}
	if err != nil {
		log.Fatal(err)
	}
	program, err := exec.LookPath(args[1])
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(syscall.Exec(program, args[1:], os.Environ()))
}

func testBinary() string {
	path, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return path
}

// enterScope asks the user's manager for a scope that holds this process, as `snap run` does.
func enterScope() error {
	ctx := context.Background()
	m, err := dbusclient.Locate()
	if err != nil {
		return err
	}
	conn, err := m.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	job, err := conn.Create(ctx, sdbus.PropertyCollection{
		Name:       harness.Unique("snap.node.node-") + ".scope",
		Properties: []sdbus.Property{{Name: "PIDs", Value: dbus.MakeVariant([]uint32{uint32(os.Getpid())})}},
	})
	if err == nil {
		_, err = job.Wait(ctx)
	}
	if cgroup, _ := os.ReadFile("/proc/self/cgroup"); err == nil && !strings.Contains(string(cgroup), "/snap.node.") {
		return fmt.Errorf("still in %s", cgroup)
	}
	return err
}

// refuse makes a system call fail with EPERM, as the sandboxes of agents do.
func refuse(call uint32) error {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
