package relay

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRelaysShareOutThePipeQuota(t *testing.T) {
	path := filepath.Join(t.TempDir(), "budget")
	var quotas [2]*slots
	for i := range quotas {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		must(t, err)
		quotas[i] = newPipeQuota(file)
	}
	// One pipe stands for all, so that the test takes little of the real quota.
	r, w, err := os.Pipe()
	must(t, err)
	take := func(q *slots) int {
		resizePipe(int(r.Fd()), q)
		size, err := unix.FcntlInt(w.Fd(), unix.F_GETPIPE_SZ, 0)
		must(t, err)
		return size
	}
	total := 0
	for i := range 1000 {
		total += take(quotas[i%2])
	}
	if total < 32<<20 || total > 64<<20 && os.Getpagesize() <= minPipe {
		t.Errorf("1,000 pipes take %d bytes", total)
	}
	quotas[0].release(0)
	if got := take(quotas[1]); got != 1<<20 {
		t.Errorf("after a slot was released, a pipe holds %d bytes", got)
	}
	must(t, quotas[1].file.Close())
	if got := take(quotas[0]); got != 1<<20 {
		t.Errorf("after a relay has gone, a pipe holds %d bytes", got)
	}
	must(t, errors.Join(quotas[0].file.Close(), r.Close(), w.Close()))
}
