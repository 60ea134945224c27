package harness

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"syscall"
	"testing"
)

// The range lies below both the ports that kranz hands out, from 20000, and
// those that the kernel gives to outgoing connections.
const firstPort, portCount = 10000, 10000

// claims keeps the sockets of FreePort from the garbage collector. They are
// held until the process ends, since a test's services outlive the cleanups
// that the test registers after New.
var claims sync.Map

// FreePort returns a TCP port that is free and that no other test, in this
// process or another, will be given.
func FreePort(t testing.TB) int {
	t.Helper()
	offset := rand.IntN(portCount)
	for i := range portCount {
		port := firstPort + (offset+i)%portCount
		// An abstract socket is a lock that all users see and none can leave behind.
		claim, err := net.Listen("unix", fmt.Sprintf("@kranz-test-port-%d", port))
		if err != nil {
			continue
		}
		claims.Store(port, claim)
		if isFree(port) {
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

func isFree(port int) bool {
	// A child forked now would keep the port in use until it executes.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := net.Listen("tcp", fmt.Sprintf(":%d", port))
	return err == nil && listener.Close() == nil
}
