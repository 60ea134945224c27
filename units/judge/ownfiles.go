package judge

import (
	"path"
	"slices"
	"strings"
	"time"

	"kranz/units/linux/edits"
)

type span struct{ from, to time.Time }

// ownFiles tells edits from what services write themselves, such as logs and build output
// that git does not ignore: an untracked file that changes during a boot or a wait is a service's own.
// So is one in a hidden directory, where programs keep caches that they fill at any time.
type ownFiles struct {
	// waitingSince is when the waits in progress began, or zero.
	waitingSince time.Time
	// known are the files that changed during the last waits, and current those that have during the present ones.
	known, current map[string]bool
	// lastChange is the latest outside any wait. One of a known file may be an edit after all, so a client waits for it too.
	lastChange time.Time
}

// isOwn judges one change. boots are those that have ended since the last look.
func (o *ownFiles) isOwn(c edits.Change, boots []span) bool {
	inBoot := slices.ContainsFunc(boots, func(b span) bool { return c.At.After(b.from) && c.At.Before(b.to) })
	inWait := !o.waitingSince.IsZero() && c.At.After(o.waitingSince)
	if c.Tracked || !inBoot && !inWait {
		o.lastChange = latest(o.lastChange, c.At)
		return !c.Tracked && (o.known[c.File] || inHiddenDirectory(c.File))
	}
	if o.current == nil {
		o.current = map[string]bool{}
	}
	if inWait {
		o.current[c.File] = true
	}
	return true
}

func inHiddenDirectory(file string) bool {
	dir, _ := path.Split(file)
	return strings.Contains("/"+dir, "/.")
}

// setWaiting says after each look whether any service waits.
func (o *ownFiles) setWaiting(waiting bool, now time.Time) {
	switch {
	case waiting && o.waitingSince.IsZero():
		o.waitingSince = now
	case !waiting && !o.waitingSince.IsZero():
		*o = ownFiles{known: o.current, lastChange: o.lastChange}
	}
}
