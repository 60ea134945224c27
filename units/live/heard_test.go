package live

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func TestTheSubscribersThatWereAwayLongestAreForgotten(t *testing.T) {
	h := Home{Dir: t.TempDir()}
	for i := range maxHeard + 2 {
		subscriber := fmt.Sprint("../", i)
		if err := h.SaveHeard(subscriber, "/shop", Heard{Briefed: true}); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(h.heardPath(subscriber, "/shop"), time.Time{}, time.Unix(int64(i+1), 0)); err != nil {
			t.Fatal(err)
		}
	}
	if kept := len(names(h.Path("heard"))); kept != maxHeard {
		t.Errorf("%d are kept", kept)
	}
	if h.Heard("../1", "/shop").Briefed || !h.Heard("../2", "/shop").Briefed || h.Heard("../2", "/other").Briefed {
		t.Error("the wrong ones are remembered")
	}
}
