// Package ports finds TCP listeners, their owners and free ports.
package ports

import "errors"

type Listener struct {
	Port     int    `json:"port"`
	Address  string `json:"address"`
	Protocol string `json:"protocol"`
	PID      int    `json:"pid"`
	Process  string `json:"process,omitempty"`
	Command  string `json:"command,omitempty"`
	Inode    uint64 `json:"-"`
	Cgroup   string `json:"-"`
}
type Detector struct{}

func Listening(ports ...int) ([]Listener, error)     { return nil, errors.ErrUnsupported }
func Inspect(ports ...int) ([]Listener, error)       { return nil, errors.ErrUnsupported }
func (d *Detector) Detect(pids []int) ([]int, error) { return nil, errors.ErrUnsupported }
func Free(port int) bool                             { return false }
func Pick(taken func(port int) bool) (int, error)    { return 0, errors.ErrUnsupported }
