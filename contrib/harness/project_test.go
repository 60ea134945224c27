package harness

import (
	"fmt"
	"net"
	"testing"
)

func TestPlaceholdersAreStableWithinAProject(t *testing.T) {
	p := &Project{Runner: Runner{t: t, Dir: TempDir(t)}, Name: "shop", ports: map[int]int{}}
	p.Write("sub/file", "@NAME@ @PORT1@ @PORT12@ @PORT1@ a@b")
	if got, want := p.Read("sub/file"), fmt.Sprintf("shop %d %d %[1]d a@b", p.Port(1), p.Port(12)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFreePortsNeverRepeat(t *testing.T) {
	// Among this many, chance alone would give a repeat.
	seen := map[int]bool{}
	for range 400 {
		port := FreePort(t)
		if seen[port] || port >= 20000 {
			t.Fatalf("got port %d", port)
		}
		seen[port] = true
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		must(t, err)
		must(t, listener.Close())
	}
}
