package config

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// ProbeType is how a probe asks.
type ProbeType string

// The probe types.
const (
	HTTPProbe    ProbeType = "http"
	TCPProbe     ProbeType = "tcp"
	CommandProbe ProbeType = "command"
	// ContainerProbe is a container's healthcheck, or else its listener. No file names it.
	ContainerProbe ProbeType = "container"
)

// Probe is a readiness or liveness check.
type Probe struct {
	Type    ProbeType `json:"type"`
	URL     string    `json:"url,omitempty"`
	Headers []Var     `json:"headers,omitempty"`
	// StatusCode 0 accepts any 2xx.
	StatusCode int `json:"status_code,omitempty"`
	// FollowRedirects judges the answer at the end of any redirects.
	FollowRedirects bool `json:"follow_redirects,omitempty"`
	Port            int  `json:"port,omitempty"`
	// Command is shell text.
	Command string `json:"command,omitempty"`
	// DetectedPort is port_from: detected, whether written or implied.
	DetectedPort      bool `json:"detected_port,omitempty"`
	DetectedPortIndex *int `json:"detected_port_index,omitempty"`

	InitialDelay     time.Duration `json:"initial_delay,omitempty"`
	Interval         time.Duration `json:"interval"`
	Timeout          time.Duration `json:"timeout"`
	FailureThreshold int           `json:"failure_threshold"`
}

// StatusProbe tells whether a detached service's resource is up.
type StatusProbe struct {
	Probe
	StoppedInterval  time.Duration `json:"stopped_interval"`
	RunningExitCodes []int         `json:"running_exit_codes"`
	// StoppedExitCodes, when empty, stands for every code that does not mean running.
	StoppedExitCodes []int `json:"stopped_exit_codes,omitempty"`
}

// LocalPort returns the fixed port of this machine that a probe asks, or 0. The probe may be nil.
func (p *Probe) LocalPort() int {
	if p == nil || p.DetectedPort {
		return 0
	}
	u, err := url.Parse(p.URL)
	if p.Type != HTTPProbe || err != nil || !IsLocalHost(u.Hostname()) {
		return p.Port
	}
	port, _ := strconv.Atoi(u.Port()) // 0 is as good as none
	return port
}

// IsLocalHost reports whether a host names this machine, without asking a resolver.
func IsLocalHost(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return IsLocalhostName(host) || ip.IsLoopback() || ip.IsUnspecified()
}

// IsLocalhostName reports whether a host is localhost or a name under it.
func IsLocalhostName(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
