package record

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// bootOutcome plays a boot of 20 s. Each letter of the script is a tenth of a second: w works, e prints
// an error, o prints something else, x ends a process, s starts one, T prints an error as a thread ends, t only ends one,
// and a dot or the script's end does nothing.
func bootOutcome(t *testing.T, l *life, boot Boot, script string) string {
	t.Helper()
	var look BootLook
	lastBusy := 0
	outcome := "starting"
	for i := range 200 {
		step := byte('.')
		if i < len(script) {
			step = script[i]
		}
		switch step {
		case 'w':
			lastBusy = i
		case 'e', 'T':
			look.LastError = l.now
			look.LastOutput = l.now
		case 'o':
			look.LastOutput = l.now
		}
		look.Quiet = i-lastBusy >= 3
		look.ProcessStarted = step == 's'
		look.ProcessEnded = step == 'x'
		look.ThreadEnded = step == 't' || step == 'T'
		if event := boot.Add(l.Record, look, l.now); event != nil {
			l.apply(t, event)
		}
		switch {
		case l.Ready:
			return fmt.Sprint("ready at ", l.now.Sub(epoch))
		case !l.Stalled:
			outcome = "starting"
		case outcome == "starting":
			outcome = fmt.Sprint("stalled at ", l.now.Sub(epoch))
		}
		l.apply(t, pause(100*time.Millisecond))
	}
	return outcome
}

func TestBoot(t *testing.T) {
	const fiveSeconds = 50
	busy := strings.Repeat("w", fiveSeconds)
	asleep := strings.Repeat(".", fiveSeconds)
	for _, c := range []struct {
		name      string
		rules     Rules
		events    []Event
		wasServer bool
		script    string
		want      string
	}{
		{"a worker", plain, nil, false, "www", "ready at 500ms"},
		{"one that never rests", plain, nil, false, strings.Repeat(busy, 4), "ready at 15s"},
		{"a compiler with an error", plain, nil, false, "wwe", "ready at 400ms"},
		{"a helper ends, and an error follows", plain, nil, false, "wxwwe", "ready at 600ms"},
		{"a recovering database", plain, events(PortsSeen{1, Sockets{PortError: "starting up"}}), false, "", "ready at 15s"},
		{"a watcher's child dies", plain, nil, false, "wwexo", "stalled at 2.9s"},
		{"its error is stored late", plain, nil, false, "wwxe", "stalled at 2.8s"},
		{"and is mended", plain, nil, false, "wwex" + asleep + "osww", "ready at 6.4s"},
		{"a worker outlives a child", plain, nil, false, "wwex" + strings.Repeat("o....", 10), "ready at 2.9s"},
		{"a server's child dies", server, nil, false, "wwex", "stalled at 2.9s"},
		{"a server's thread dies", server, nil, false, "wwT", "stalled at 2.7s"},
		{"its idle thread ends", server, nil, false, "wwe..t", "stalled at 10.3s"},
		{"a worker's thread dies", plain, nil, false, "wwT", "ready at 400ms"},
		{"a script sleeps and tries again", server, nil, false, "wwexs" + asleep + "o", "starting"},
		{"a server sleeps after an error", server, nil, false, "wwe", "stalled at 10.3s"},
		{"a server works after an error", server, nil, false, "wwe" + strings.Repeat(busy, 3), "starting"},
		{"a reloader polls after an error", server, nil, false, "wwe" + strings.Repeat("......ww..", 19), "stalled at 10.3s"},
		{"a silent server", server, nil, false, "ww", "starting"},
		{"a server on the wrong port", server, events(listens(81)), false, "ww", "stalled at 10.3s"},
		{"no longer a server", plain, nil, true, "ww", "ready at 15s"},
		{"a server last time, with an error", plain, nil, true, "wwe", "stalled at 10.3s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantEqual(t, bootOutcome(t, after(t, c.rules, started, c.events), Boot{WasServer: c.wasServer}, c.script), c.want)
		})
	}
}

func TestWhetherAServiceListenedLastTime(t *testing.T) {
	r := &Record{Definition: Definition{Fingerprint: "now"}}
	listened := Run{ReadyAt: epoch, ListenedAs: "now"}
	for _, c := range []struct {
		name    string
		history []Run
		want    bool
	}{
		{"it has never run", nil, false},
		{"it did", []Run{listened}, true},
		{"a broken run came after", []Run{listened, {}}, true},
		{"a quiet run came after", []Run{listened, {ReadyAt: epoch}}, false},
		{"its definition has changed", []Run{{ReadyAt: epoch, ListenedAs: "before"}}, false},
	} {
		wantEqual(t, fmt.Sprint(c.name, r.ListenedLast(c.history)), fmt.Sprint(c.name, c.want))
	}
}
