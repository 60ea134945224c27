package live

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func TestTheSubscribersThatWereAwayLongestAreForgotten(t *testing.T) {
	h := Home{Dir: t.TempDir()}
	for i := range maxNotified + 2 {
		subscriber := fmt.Sprint("../", i)
		if err := h.SaveNotified(subscriber, "/shop", Notified{Briefed: true}); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(h.notifiedPath(subscriber, "/shop"), time.Time{}, time.Unix(int64(i+1), 0)); err != nil {
			t.Fatal(err)
		}
	}
	if kept := len(names(h.Path("notified"))); kept != maxNotified {
		t.Errorf("%d are kept", kept)
	}
	if h.Notified("../1", "/shop").Briefed || !h.Notified("../2", "/shop").Briefed || h.Notified("../2", "/other").Briefed {
		t.Error("the wrong ones are remembered")
	}
}
