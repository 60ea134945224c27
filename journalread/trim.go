package journalread

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

const (
	// trimmedFile, in the overflow journal's directory, lists the runs of which
	// TrimOverflow has deleted some entries and kept others.
	trimmedFile = "trimmed-runs"
	// staleAfter is the age at which a file no longer has a claim to a fair share.
	staleAfter = 7 * 24 * time.Hour
)

// journalFile is one file of the overflow journal.
type journalFile struct {
	path    string
	size    int64
	written time.Time
	// archived is false for a file that journald still writes to.
	archived bool
	runIDs   []string
	// targets holds the ids of the targets that have entries in it.
	targets map[string]bool
}

// TrimOverflow deletes files of the overflow journal until it takes at most limit
// bytes, or only the newest are left. It does nothing while another call is at it.
//
// An unprivileged user cannot configure journald, which would let the journal grow
// to 4 GiB and then delete the oldest file, whoever wrote it. This takes from the
// target that has the most, so that one flood does not erase another's output.
// Only whole files can go, and floods at the same time share theirs.
func (j Journal) TrimOverflow(ctx context.Context, limit int64) error {
	dir, err := os.Open(j.OverflowDir)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil
	} else if err != nil {
		return err
	}
	files, err := listFiles(dir)
	if err != nil || totalSize(files) <= limit {
		return err
	}
	for _, file := range files {
		// A file that cannot be read is of no use to anyone, and goes first.
		file.runIDs, _ = Journal{}.runIDs(ctx, "--file="+file.path)
		for _, id := range file.runIDs {
			file.targets[path.Dir(id)] = true
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	var doomed []*journalFile
	for totalSize(files) > limit {
		i := chooseFile(files)
		if i < 0 {
			break
		}
		doomed = append(doomed, files[i])
		files = slices.Delete(files, i, i+1)
	}
	// On a full disk the note fails, and the files must go all the more.
	err = j.noteTrimmed(doomed, files)
	for _, file := range doomed {
		err = errors.Join(err, os.RemoveAll(file.path))
	}
	return err
}

// listFiles returns a journal's files, oldest first.
func listFiles(dir *os.File) (files []*journalFile, err error) {
	infos, err := dir.Readdir(0)
	for _, info := range infos {
		if strings.HasSuffix(strings.TrimSuffix(info.Name(), "~"), ".journal") {
			files = append(files, &journalFile{
				path: filepath.Join(dir.Name(), info.Name()), size: info.Sys().(*syscall.Stat_t).Blocks * 512,
				written: info.ModTime(), archived: strings.Contains(info.Name(), "@"), targets: map[string]bool{},
			})
		}
	}
	slices.SortFunc(files, func(a, b *journalFile) int { return cmp.Compare(a.began(), b.began()) })
	return files, err
}

// began returns the time of the file's first entry, with which the name of a sound
// archived file ends. journald closes files in the background, in any order.
func (f *journalFile) began() int64 {
	last := f.path[strings.LastIndexByte(f.path, '-')+1:]
	if began, err := strconv.ParseInt(strings.TrimSuffix(last, ".journal"), 16, 64); err == nil && f.archived {
		return began
	}
	return micros(f.written)
}

func totalSize(files []*journalFile) (total int64) {
	for _, file := range files {
		total += file.size
	}
	return total
}

// chooseFile returns the index of the file to delete next, or -1. That is the
// oldest of those whose most modest target takes the most of the journal.
func chooseFile(files []*journalFile) int {
	usage := map[string]int64{}
	// Without the last archived file, a flood could lose what it wrote a moment ago.
	newest := -1
	for i, file := range files {
		for target := range file.targets {
			usage[target] += file.size / int64(len(file.targets))
		}
		if file.archived && len(file.targets) > 0 {
			newest = i
		}
	}
	chosen, most := -1, int64(-1)
	for i, file := range files {
		if !file.archived || i == newest {
			continue
		}
		if len(file.targets) == 0 || time.Since(file.written) > staleAfter {
			return i
		}
		least := int64(1<<63 - 1)
		for target := range file.targets {
			least = min(least, usage[target])
		}
		if least > most {
			chosen = i
			most = least
		}
	}
	return chosen
}

// noteTrimmed updates trimmedFile. The loss of a run that has no entry left shows by its landmarks.
func (j Journal) noteTrimmed(doomed, kept []*journalFile) error {
	trimmed := j.trimmedRuns()
	for _, file := range doomed {
		for _, id := range file.runIDs {
			trimmed[id] = true
		}
	}
	remaining := map[string]bool{}
	for _, file := range kept {
		for _, id := range file.runIDs {
			if trimmed[id] {
				remaining[id] = true
			}
		}
	}
	text := strings.Join(slices.Sorted(maps.Keys(remaining)), "\n")
	return renameio.WriteFile(filepath.Join(j.OverflowDir, trimmedFile), []byte(text), 0o600)
}

func (j Journal) trimmedRuns() map[string]bool {
	trimmed := map[string]bool{}
	if j.OverflowDir == "" {
		return trimmed
	}
	text, _ := os.ReadFile(filepath.Join(j.OverflowDir, trimmedFile)) // it exists once there was a trim
	for id := range strings.FieldsSeq(string(text)) {
		trimmed[id] = true
	}
	return trimmed
}
