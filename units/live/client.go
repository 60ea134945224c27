package live

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"kranz/units/linux/proc"
	"kranz/units/record"
)

// Client is a process that is attached to a runtime.
type Client struct {
	Surface     record.Surface `json:"surface"`
	Label       string         `json:"label"`
	PID         int            `json:"pid"`
	Version     string         `json:"version"`
	ConnectedAt time.Time      `json:"connected_at"`
}

// Attach lists a client until it detaches or dies. Its file's lock is the proof of life.
func (rt *Runtime) Attach(c Client) (detach func(), err error) {
	rt.Clients() // to forget the dead
	path := rt.Path("clients", NewID())
	file, err := rt.Locker.Lock(context.Background(), path+".new") // nobody else knows the name
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(c), os.Rename(path+".new", path))
	}
	if err != nil {
		release(file)
		return nil, err
	}
	rt.Wakeup().Wake()
	return func() {
		_ = os.Remove(path)
		release(file)
		rt.Wakeup().Wake()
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
		case !proc.Locked(path):
			_ = os.Remove(path)
		case readJSON(path, &c) == nil:
			clients = append(clients, c)
		}
	}
	slices.SortFunc(clients, func(a, b Client) int { return a.ConnectedAt.Compare(b.ConnectedAt) })
	return clients
}
