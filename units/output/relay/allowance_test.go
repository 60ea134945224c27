package relay

import (
	"fmt"
	"testing"

	"kranz/journalread"
)

func TestAnAllowanceGivesABurstAndThenItsHourlyRate(t *testing.T) {
	// It starts out with a value from before a reboot.
	a, start := account{fullAt: 1 << 38}, 5*ticksPerHour
	var sent [11]int64
	moves, admitted := 0, true
	for now := start; now < start+int64(len(sent))*ticksPerHour; now++ {
		if a.admits(false, now) != admitted {
			admitted = !admitted
			moves++
		}
		if admitted {
			a = unpackAccount(a.charged(journalread.MaxLine, now).pack())
			sent[(now-start)/ticksPerHour] += journalread.MaxLine
		}
		if !a.admits(true, now) {
			t.Fatal("a flood has kept a note out")
		}
	}
	var later int64
	for _, bytes := range sent[1:] {
		later += bytes
	}
	if sent[0]>>20 < 40 || sent[0]>>20 > 48 || later>>20 < 155 || later>>20 > 165 || moves > 8*len(sent) {
		t.Errorf("a flood sent %d bytes in its first hour and %d in the next ten, and moved %d times", sent[0], later, moves)
	}
}

func TestEachServiceHasAnAllowanceOfItsOwn(t *testing.T) {
	var table allowances
	origin := func(i int) journalread.Origin {
		return journalread.Origin{Checkout: fmt.Sprint("checkout", i%3), Target: fmt.Sprint("s-", i/3), Run: i}
	}
	const services = 1000
	for i := range services {
		table.charge(origin(i), []int64{1 << 20, outputLimit}[i%2])
	}
	for i := range services {
		if table.admits(origin(i), false) != (i%2 == 0) {
			t.Errorf("service %d has the allowance of another", i)
		}
	}
}
