package relay

import (
	"os"
	"path/filepath"
	"strings"
)

// lastSeenFile keeps the line at which the watcher stopped, since the relay may
// die before anything has come of it.
const lastSeenFile = "last-seen"

// watcher is the state of a stream's Options.OnLine.
type watcher struct {
	// see is nil when no one watches.
	see func(text string) (more bool)
	// previewed is the offset up to which an unterminated line was shown.
	previewed [2]int64
}

func (r *run) startWatching() {
	if r.relay.options.OnLine == nil {
		return
	}
	see := r.relay.options.OnLine(r.origin)
	if see == nil {
		return
	}
	line, err := os.ReadFile(filepath.Join(r.dir, lastSeenFile))
	if err != nil {
		r.watcher.see = see
		return
	}
	see(string(line)) // an earlier watcher has seen enough
}

// watch shows the watcher all new lines, however far behind the journal is.
func (r *run) watch(extents [2]extent) error {
	for i, extent := range extents {
		for r.watcher.see != nil && max(r.Watched[i], r.watcher.previewed[i]) < extent.size {
			text, whole, err := r.unwatched(i, extent)
			if err != nil {
				return err
			}
			if text == "" {
				break
			}
			r.show(text)
			if err := r.relay.ctx.Err(); err != nil {
				return err // the watcher may have given up, so the lines do not count as seen
			}
			if whole {
				r.Watched[i] += int64(len(text))
			} else {
				r.watcher.previewed[i] = extent.size
			}
		}
	}
	return nil
}

// unwatched returns the next lines. It borrows no window, since those may all be
// waiting for journald.
func (r *run) unwatched(i int, extent extent) (text string, whole bool, err error) {
	window := make([]byte, min(extent.size-r.Watched[i], windowSize))
	data, err := r.spools[i].read(window, r.Watched[i], extent.size)
	if n, _ := cut(data, false); n > 0 {
		return string(data[:n]), true, err
	}
	if r.Sent[i] == extent.size || extent.idleIn() == 0 {
		return string(data), false, err
	}
	return "", false, err
}

func (r *run) show(text string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(line, "\n"); !r.watcher.see(line) {
			r.watcher.see = nil
			// The watcher has the line; this is only a second chance.
			_ = os.WriteFile(filepath.Join(r.dir, lastSeenFile), []byte(line), 0o600)
			return
		}
	}
}
