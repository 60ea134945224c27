package live

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"kranz/units/state"
)

// Client is a process that is attached to a runtime.
type Client struct {
	Surface     state.Surface `json:"surface"`
	Label       string        `json:"label"`
	PID         int           `json:"pid"`
	Version     string        `json:"version"`
	ConnectedAt time.Time     `json:"connected_at"`
}

// Attach lists a client until it detaches or dies. Its file's lock is the proof of life.
func (rt *Runtime) Attach(c Client) (detach func(), err error) {
	path := rt.Path("clients", NewID())
	file, err := tryLock(path + ".new")
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(c), os.Rename(path+".new", path))
	}
	if err != nil {
		release(file)
		return nil, err
	}
	rt.Bell().Ring()
	return func() {
		_ = os.Remove(path)
		release(file)
		rt.Bell().Ring()
	}, nil
}

// Clients returns the attached clients, oldest first, and forgets the dead.
func (rt *Runtime) Clients() []Client {
	var clients []Client
	for _, name := range names(rt.Path("clients")) {
		path := rt.Path("clients", name)
		var c Client
		switch {
		case strings.HasSuffix(name, ".new"):
		case !held(path):
			_ = os.Remove(path)
		case readJSON(path, &c) == nil:
			clients = append(clients, c)
		}
	}
	slices.SortFunc(clients, func(a, b Client) int { return a.ConnectedAt.Compare(b.ConnectedAt) })
	return clients
}

func held(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer release(file)
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
