package container

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"testing"
)

func TestACopyThatIsCutAnywhereHasEachLineOnce(t *testing.T) {
	// The sources are out of order with each other, and the parts of a long line share a time.
	entries := []string{"1 2 a\n", "2 1 b\n", "1 3 long ", "1 3 line\n", "2 3 c\n", "1 3 d\n", "1 4 a\n"}
	var log []byte
	for _, entry := range entries {
		text := "2027-01-02T15:04:05.00000000" + entry[2:3] + "Z" + entry[3:]
		log = append(binary.BigEndian.AppendUint32(append(log, entry[0]-'0', 0, 0, 0), uint32(len(text))), text...)
	}
	for cut := range len(log) + 1 {
		var at cursor
		var stdout, stderr strings.Builder
		to := [2]io.Writer{&stdout, &stderr}
		_ = at.copy(bufio.NewReader(bytes.NewReader(log[:cut])), false, to, func() error { return nil }) // it is cut short
		if err := at.copy(bufio.NewReader(bytes.NewReader(log)), false, to, func() error { return nil }); err != nil {
			t.Fatal(err)
		}
		if stdout.String() != "a\nlong line\nd\na\n" || stderr.String() != "b\nc\n" {
			t.Fatalf("cut at %d: got %q and %q", cut, stdout.String(), stderr.String())
		}
	}
}

func TestTheLogOfATerminalHasNoHeaders(t *testing.T) {
	var stdout strings.Builder
	log := bufio.NewReader(strings.NewReader("2027-01-02T15:04:05Z one\r\n2027-01-02T15:04:06Z two"))
	if err := new(cursor).copy(log, true, [2]io.Writer{&stdout}, func() error { return nil }); err != nil || stdout.String() != "one\r\ntwo" {
		t.Errorf("got %q, %v", stdout.String(), err)
	}
}
