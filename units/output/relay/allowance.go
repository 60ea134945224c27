package relay

import (
	"hash/crc32"
	"sync/atomic"
	"time"

	"kranz/journalread"
	"kranz/units/linux/proc"
)

// journald caps the size of all journals together and deletes the oldest files,
// whoever wrote them. So each service has an allowance of bytes in the main
// journal: a token bucket, over all its runs, that refills by hourlyBytes.
const (
	hourlyBytes = 16 << 20
	// Output overflows once outputLimit is spent, and comes back below resumeLimit,
	// so that it does not change journals at every line.
	outputLimit = 30 << 20
	resumeLimit = 26 << 20
	// Notes and ends go on to noteLimit, so that journalctl still tells how a run went.
	noteLimit = 34 << 20
)

const (
	// accountSlots far exceeds the services that write at once. A full allowance needs no slot.
	accountSlots = 4096
	// An account is in one of the maxProbes slots from its hash on.
	maxProbes = 16

	tick         = 10 * time.Millisecond
	ticksPerHour = int64(time.Hour / tick)
	timeBits     = 39
)

// allowances is a hash table of accounts that processes share. Each is one word,
// changed by compare-and-swap for the same reason as a [budget].
type allowances [accountSlots]atomic.Uint64

// account is the state of one service's allowance.
type account struct {
	// tag, of 24 bits, tells apart the services that could have the same slot.
	tag         uint64
	overflowing bool
	// fullAt is the tick at which all that was spent has come back.
	fullAt int64
}

func unpackAccount(word uint64) account {
	return account{tag: word >> (timeBits + 1), overflowing: word>>timeBits&1 != 0, fullAt: int64(word & (1<<timeBits - 1))}
}

func (a account) pack() uint64 {
	word := a.tag<<(timeBits+1) | uint64(a.fullAt)
	if a.overflowing {
		word |= 1 << timeBits
	}
	return word
}

func (a account) spent(now int64) int64 {
	spent := (a.fullAt - now) * hourlyBytes / ticksPerHour
	// An amount that no spending can lead to is from before a reboot.
	if spent < 0 || spent > 2*noteLimit {
		return 0
	}
	return spent
}

func (a account) admits(note bool, now int64) bool {
	if note {
		return a.spent(now) < noteLimit
	}
	return !a.overflowing || a.spent(now) < resumeLimit
}

func (a account) charged(bytes, now int64) account {
	a.overflowing = !a.admits(false, now)
	if a.spent(now) == 0 {
		a.fullAt = now
	}
	a.fullAt += (bytes*ticksPerHour + hourlyBytes - 1) / hourlyBytes
	a.overflowing = a.overflowing || a.spent(now) >= outputLimit
	return a
}

// find returns the slot of a service's account, what it holds, and the account.
func (t *allowances) find(origin journalread.Origin, now int64) (*atomic.Uint64, uint64, account) {
	key := []byte(origin.Checkout + "/" + origin.Target)
	home, tag := int(crc32.ChecksumIEEE(key)), uint64(crc32.ChecksumIEEE(append(key, key...))>>8)
	var free *atomic.Uint64
	var freeWord uint64
	for i := range maxProbes {
		slot := &t[(home%accountSlots+i)%accountSlots]
		word := slot.Load()
		found := unpackAccount(word)
		if found.tag == tag {
			return slot, word, found
		}
		if free == nil && found.spent(now) == 0 {
			free = slot
			freeWord = word
		}
	}
	if free != nil {
		return free, freeWord, account{tag: tag}
	}
	// With no slot to be had, two services share an allowance.
	slot := &t[home%accountSlots]
	word := slot.Load()
	return slot, word, unpackAccount(word)
}

// admits reports whether a service's output, or a note of it, may go to the main journal.
func (t *allowances) admits(origin journalread.Origin, note bool) bool {
	now := currentTick()
	_, _, found := t.find(origin, now)
	return found.admits(note, now)
}

// charge takes bytes from a service's allowance, even if it has fewer.
func (t *allowances) charge(origin journalread.Origin, bytes int64) {
	for {
		now := currentTick()
		slot, word, found := t.find(origin, now)
		if slot.CompareAndSwap(word, found.charged(bytes, now).pack()) {
			return
		}
	}
}

// exhaust takes all that a service's output may still use.
func (t *allowances) exhaust(origin journalread.Origin) {
	now := currentTick()
	_, _, found := t.find(origin, now)
	t.charge(origin, max(outputLimit-found.spent(now), 0)+hourlyBytes/ticksPerHour+1)
}

// currentTick reads a clock that all processes share, and that runs on in a suspend.
func currentTick() int64 { return int64(proc.Uptime() / tick) }
