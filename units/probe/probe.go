// Package probe makes health checks and repeats them on their schedule. It only
// reports: what a result means for a service is up to the caller.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"strconv"
	"time"

	"kranz/translate/config"
)

// What a probe's zero values stand for.
const (
	defaultTimeout   = 2 * time.Second
	defaultInterval  = 5 * time.Second
	defaultThreshold = 3
)

// Target is a probe with what it needs to know of its service.
type Target struct {
	Probe config.Probe
	// Command builds a command probe's process, as the leader of a session.
	Command func(context.Context) (*exec.Cmd, error)
	// Env is the service's, and names the proxy for a URL on another host.
	Env []string
	// Detected returns the service's detected ports, sorted.
	Detected func() []int
	// CheckOwner, if not nil, fails if whoever has taken a connection to a loopback port is not the service.
	CheckOwner func(ctx context.Context, port int) error
	// Masker hides secrets in what a command or a server says. It may be nil.
	Masker *config.Masker
}

// Try makes one attempt, within the probe's timeout. It returns nil for a pass
// and a *Failure otherwise.
func (t Target) Try(ctx context.Context) error {
	timeout := cmp.Or(t.Probe.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var err error
	switch t.Probe.Type {
	case config.HTTPProbe:
		err = t.get(ctx)
	case config.TCPProbe:
		err = t.connect(ctx)
	case config.CommandProbe:
		err = t.execute(ctx)
	default:
		err = Fail(InvalidProbe, fmt.Sprintf("unknown type %q", t.Probe.Type))
	}
	if err == nil {
		return nil
	}
	return classify(err)
}

// detectedPort chooses among the ports on which the service listens now.
func (t Target) detectedPort() (int, error) {
	var ports []int
	if t.Detected != nil {
		ports = t.Detected()
	}
	index := t.Probe.DetectedPortIndex
	switch {
	case len(ports) == 0:
		return 0, Fail(NoDetectedPort, "")
	case index == nil && len(ports) > 1:
		return 0, Fail(AmbiguousPort, fmt.Sprintf("the service listens on %v; set detected_port_index or a fixed port", ports))
	case index == nil:
		return ports[0], nil
	case *index < 0 || *index >= len(ports):
		return 0, Fail(NoDetectedPort, fmt.Sprintf("detected_port_index is %d, but the service listens on %v", *index, ports))
	}
	return ports[*index], nil
}

// Describe names what a probe asks: its URL with any password hidden,
// tcp://HOST:PORT, or its command.
func Describe(p config.Probe) string {
	switch p.Type {
	case config.HTTPProbe:
		if u, err := url.Parse(p.URL); err == nil && u.User != nil {
			return u.Redacted()
		}
		return p.URL
	case config.ContainerProbe:
		return "the container's healthcheck, or else its listener"
	case config.TCPProbe:
		if p.DetectedPort {
			return "tcp://127.0.0.1:detected"
		}
		return "tcp://127.0.0.1:" + strconv.Itoa(p.Port)
	}
	return p.Command
}
