package mcp

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"kranz/units/lists"
	"kranz/units/report"

	"github.com/mark3labs/mcp-go/mcp"
)

// heartbeat is how often progress is repeated, for the clients that take silence for a hang.
const heartbeat = 5 * time.Second

// progress tells a client that asked for it how a long call is going.
type progress struct {
	transport *transport

	mu sync.Mutex
	// token is nil if the client did not ask, or the call has ended.
	token   mcp.ProgressToken
	sent    int
	message string
	timer   *time.Timer
}

// services reports the phases of the services that a call is waiting on.
func (p *progress) services(services []report.Service) {
	const most = 8
	parts := lists.Map(services[:min(len(services), most)], func(s report.Service) string { return fmt.Sprint(s.Name, " ", s.State.Phase) })
	if len(services) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(services)-most))
	}
	p.report(strings.Join(parts, ", "))
}

// report sends a message, unless it is the same as the last.
func (p *progress) report(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if message != p.message {
		p.message = message
		p.send()
	}
}

func (p *progress) send() {
	if p.token == nil {
		return
	}
	p.sent++
	p.transport.notify("notifications/progress", mcp.ProgressNotificationParams{ProgressToken: p.token, Progress: float64(p.sent), Message: p.message})
	if p.timer == nil {
		p.timer = time.AfterFunc(heartbeat, p.repeat)
	}
	p.timer.Reset(heartbeat)
}

func (p *progress) repeat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.send()
}

// stop sees to it that no notification follows the answer.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.token = nil
}
