package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kranz/units/assess"
	"kranz/units/linux/proc"
)

// Evidence returns what the monitor has kept of a service's loads and errors. Most have nothing to keep.
func (rt *Runtime) Evidence(key string) assess.Evidence {
	return readOrZero[assess.Evidence](rt.Path("evidence", key))
}

// SaveEvidence is for the monitor alone.
func (rt *Runtime) SaveEvidence(key string, e assess.Evidence) error {
	return writeJSON(rt.Path("evidence", key), e)
}

// Look is the monitor's latest look for edits.
type Look struct {
	At time.Time `json:"at"`
	// Ticket is the highest of the requests that it answers.
	Ticket int64 `json:"ticket,omitempty"`
	// Waiting has the keys of the services that may still be reloading.
	Waiting []string `json:"waiting,omitempty"`
	// Error is why edits cannot be found.
	Error string `json:"error,omitempty"`
}

// LastLook returns the zero Look if there has been none.
func (rt *Runtime) LastLook() Look { return readOrZero[Look](rt.Path("look.json")) }

// SaveLook is for the monitor alone.
func (rt *Runtime) SaveLook(look Look) error { return writeJSON(rt.Path("look.json"), look) }

// ErrNoLook is the error of a monitor that does not answer a request to look for edits.
var ErrNoLook = errors.New("the monitor does not answer")

// AwaitLook has the monitor look for edits now, and returns once none of the services with these keys is reloading.
func (rt *Runtime) AwaitLook(ctx context.Context, keys []string) (look Look, err error) {
	const resend, giveUp = time.Second, 5 * time.Second
	// The boot clock orders the requests of all clients, whatever is done to the time of day.
	ticket := int64(proc.Uptime())
	var sent time.Time
	began := time.Now()
	err = rt.Wakeup().Await(ctx, func() (bool, time.Duration, error) {
		look = rt.LastLook()
		switch {
		case look.Ticket >= ticket:
			return !slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(look.Waiting, key) }), 0, nil
		case time.Since(began) > giveUp:
			return false, 0, ErrNoLook
		case time.Since(sent) >= resend: // a monitor that was killed has taken the request with it
			sent = time.Now()
			rt.Tell(LookWanted, strconv.FormatInt(ticket, 10))
		}
		return false, resend, nil
	})
	return look, err
}

const requestFormat = "%s %d %d %q"

// TellOfRequest tells the monitor of a GET that a client has made of a service, so that it is judged like an access line.
func (rt *Runtime) TellOfRequest(key string, a assess.Answered) {
	rt.Tell(RequestMade, fmt.Sprintf(requestFormat, key, a.Began.UnixMicro(), a.Status, a.Path))
}

// Request reads the message of a TellOfRequest.
func (m Message) Request() (key string, a assess.Answered, err error) {
	var began int64
	_, err = fmt.Sscanf(m.Name, requestFormat, &key, &began, &a.Status, &a.Path)
	a.Method = "GET"
	a.Began = time.UnixMicro(began)
	return key, a, err
}
