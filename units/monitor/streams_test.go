package monitor

import (
	"fmt"
	"testing"
	"time"
)

func TestAutomaticRestartsTakeTurnsAfterABurst(t *testing.T) {
	var turns restartTurns
	now := time.Now()
	for i := 1; i <= restartBurst+3; i++ {
		want := time.Duration(max(i-restartBurst, 0)) * restartInterval
		if left, isNew := turns.wait(fmt.Sprint(i), now); left != want || !isNew {
			t.Fatalf("restart %d waits %s, want %s", i, left, want)
		}
	}
	last := fmt.Sprint(restartBurst + 3)
	if left, isNew := turns.wait(last, now.Add(restartInterval)); left != 2*restartInterval || isNew {
		t.Errorf("asked again, it waits %s and has a new turn: %t", left, isNew)
	}
	if left, _ := turns.wait(last, now.Add(3*restartInterval)); left != 0 || len(turns.given) != 2 {
		t.Errorf("at its turn it waits %s, and %d turns are remembered", left, len(turns.given))
	}
}
