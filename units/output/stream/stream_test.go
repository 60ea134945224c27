package stream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"kranz/journalread"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStream(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "streams", "api-1")
	must(t, Create(dir, journalread.Origin{Name: "api", Run: 1}))
	return dir
}

func TestCreateIsPrivateAndRefusesAnExistingStream(t *testing.T) {
	dir := newStream(t)
	if err := Create(dir, journalread.Origin{Name: "other"}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("the second Create gave %v", err)
	}
	if origin, err := ReadOrigin(dir); err != nil || origin.Name != "api" {
		t.Errorf("the origin is %+v, %v", origin, err)
	}
	must(t, filepath.Walk(filepath.Dir(dir), func(path string, info fs.FileInfo, err error) error {
		if err == nil && (info.Mode().Perm()&0o077 != 0 || info.Name()[0] == '.') {
			t.Errorf("found %s with mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestNotesRecordTheirPlaceInTheOutput(t *testing.T) {
	dir := newStream(t)
	stdout, stderr, err := Open(dir)
	must(t, err)
	if flags, err := unix.FcntlInt(stdout.Fd(), unix.F_GETFL, 0); err != nil || flags&unix.O_NONBLOCK != 0 {
		t.Errorf("stdout has flags %#x, %v", flags, err)
	}
	must(t, Note(dir, "started\n"))
	_, err = stderr.WriteString("oops\n")
	must(t, errors.Join(err, Finish(dir, "a", "b"), stdout.Close(), stderr.Close()))

	notes, err := os.ReadFile(filepath.Join(dir, NotesFile))
	must(t, err)
	var got []NoteEntry
	for line := range bytes.FieldsSeq(notes) {
		got = append(got, NoteEntry{})
		must(t, json.Unmarshal(line, &got[len(got)-1]))
	}
	if diff := cmp.Diff([]NoteEntry{{Text: []byte("started")}, {After: [2]int64{0, 5}, Text: []byte("a\nb"), End: true}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAwaitHeldReleasesEveryWaiter(t *testing.T) {
	dir := newStream(t)
	var waiters errgroup.Group
	for range 5 {
		waiters.Go(func() error { return AwaitHeld(t.Context(), dir) })
	}
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := AwaitHeld(brief, dir); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("without a relay AwaitHeld gave %v", err)
	}
	must(t, errors.Join(MarkHeld(dir), MarkHeld(dir), waiters.Wait(), AwaitHeld(t.Context(), dir)))
}

func TestAStreamThatIsGone(t *testing.T) {
	dir := newStream(t)
	must(t, errors.Join(Remove(dir), Finish(dir, "again")))
	if _, ok := ReadTotals(dir); ok {
		t.Error("it has totals")
	}
	for _, err := range []error{Note(dir, "late"), AwaitHeld(t.Context(), dir)} {
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
	}
}
