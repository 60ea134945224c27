package monitor

import (
	"testing"
	"time"
)

func TestAutomaticRestartsTakeTurnsAfterABurst(t *testing.T) {
	var turns restartTurns
	now := time.Now()
	for i := 1; i <= restartBurst+3; i++ {
		if wait, want := max(turns.take(now), 0), time.Duration(max(i-restartBurst, 0))*restartInterval; wait != want {
			t.Fatalf("restart %d waits %s, want %s", i, wait, want)
		}
	}
	if wait := turns.take(now.Add(time.Second)); wait > 0 {
		t.Errorf("after a pause a restart waits %s", wait)
	}
}
