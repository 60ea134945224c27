package journalread

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"kranz/units/output/diagnose"
)

// check runs a property from a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

func readExport(r io.Reader) ([]*entry, error) {
	var entries []*entry
	for export := newExportReader(r); ; {
		e, err := export.next()
		if err == io.EOF {
			return entries, nil
		} else if err != nil {
			return entries, err
		}
		entries = append(entries, e)
	}
}

func TestExportReaderTakesBothFormsOfField(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	input := "MESSAGE=a=b\r\nOTHER=1\n\nMESSAGE=" + long + "\n\n" +
		string(appendField(appendField(nil, "HUGE", make([]byte, 2*maxField)), fieldMessage, "\n\x00\n")) + "\n"
	entries, err := readExport(strings.NewReader(input))
	if err != nil || len(entries) != 3 {
		t.Fatalf("got %d entries, %v", len(entries), err)
	}
	for i, want := range []string{"a=b\r", long, "\n\x00\n"} {
		if entries[i].message != want {
			t.Errorf("message %d is %.20q, want %.20q", i, entries[i].message, want)
		}
	}
}

func TestExportReaderNeverReturnsPartOfAnEntry(t *testing.T) {
	input := string(appendField([]byte("A=1\n"), fieldMessage, "x\ny")) + "\n"
	for n := 1; n < len(input); n++ {
		if entries, err := readExport(strings.NewReader(input[:n])); len(entries) > 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%q gave %d entries, %v", input[:n], len(entries), err)
		}
	}
}

func FuzzExportReader(f *testing.F) {
	f.Add([]byte("__CURSOR=s=00ff;i=1;t=5\nKRANZ_RUN_ID=c/api/1\nKRANZ_SEQUENCE=3\nMESSAGE=hi\n\n"))
	f.Add(append(appendField(nil, fieldMessage, "a\nb"), '\n'))
	f.Add([]byte("MESSAGE\n\xff\xff\xff\xff\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, input []byte) {
		whole, err := readExport(bytes.NewReader(input))
		trickled, trickleErr := readExport(iotest.OneByteReader(bytes.NewReader(input)))
		if len(whole) != len(trickled) || !errors.Is(err, trickleErr) {
			t.Fatalf("%d entries, %v; a byte at a time %d, %v", len(whole), err, len(trickled), trickleErr)
		}
		for i, e := range whole {
			if !reflect.DeepEqual(e, trickled[i]) || e.next() < e.first {
				t.Fatalf("%+v; a byte at a time %+v", e, trickled[i])
			}
		}
	})
}

// store turns batches into entries without journald, which works because the
// native protocol and the export format spell fields alike.
type store struct{ entries []*entry }

func (s *store) now() time.Time { return time.UnixMicro(int64(len(s.entries)) + 1) }

func (s *store) add(t rapid.TB, origin Origin, batch Batch) {
	err := batch.encode(origin, func(datagram []byte) error {
		n := len(s.entries) + 1
		entries, err := readExport(strings.NewReader(fmt.Sprintf("__CURSOR=s=01;i=%x;t=%x\n%s\n", n, n, datagram)))
		s.entries = append(s.entries, entries...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func checkPacking(t rapid.TB, name string, text []byte, packed bool) {
	var s store
	s.add(t, Origin{Checkout: "c", Target: "api", Name: name, Run: 2}, Batch{Source: Stderr, Sequence: 1, Text: text, Packed: packed})
	lines, _ := s.read(t, Query{Checkout: "c", Targets: []Selection{{Target: "api"}}}, len(s.entries))
	want := strings.Split(string(text), "\n")
	if len(lines) != len(want) || packed && len(s.entries) != 1 || !packed && len(s.entries) != len(want) {
		t.Fatalf("%d lines became %d in %d entries", len(want), len(lines), len(s.entries))
	}
	for i, line := range lines {
		if line != (Line{Target: "api", Run: 2, Source: Stderr, Sequence: uint64(i + 1), Time: line.Time, Place: line.Place, Text: want[i], Level: diagnose.Info}) {
			t.Fatalf("line %d is %+v, want %q", i, line, want[i])
		}
	}
}

func TestPackingKeepsEveryByte(t *testing.T) {
	text := rapid.SliceOf(rapid.OneOf(rapid.Byte(), rapid.Just(byte('\n'))))
	check(t, func(t *rapid.T) {
		checkPacking(t, string(text.Draw(t, "name")), text.Draw(t, "text"), rapid.Bool().Draw(t, "packed"))
	})
}

func FuzzPacking(f *testing.F) {
	f.Add("api\nKRANZ_MARK=end", []byte("a\n\n<3>b\x00\xff\nKRANZ_SEQUENCE=9"), true)
	f.Add("", []byte("\n"), false)
	f.Fuzz(func(t *testing.T, name string, text []byte, packed bool) {
		checkPacking(t, name, text[:min(len(text), 512)], packed)
	})
}
