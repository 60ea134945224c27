package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"kranz/contrib/harness"
)

// step is commands and faults that happen at about the same time.
type step struct {
	commands []*command
	faults   []*fault
}

// command is one client. The first of a step has no delay.
type command struct {
	verb, service string
	delay         time.Duration

	result harness.Result
	// process yields the client once it has started.
	process chan *os.Process
}

func (c *command) args() []string {
	switch c.verb {
	case "up":
		return []string{"up", "-d"}
	case "action":
		return []string{"actions", "run", "solo/report"}
	case "start", "stop", "restart", "logs", "runs":
		return []string{c.verb, c.service}
	}
	return []string{c.verb}
}

func (c *command) killed() bool { return c.result.Code < 0 }

func (s *step) has(verbs ...string) bool {
	return slices.ContainsFunc(s.commands, func(c *command) bool { return slices.Contains(verbs, c.verb) })
}

func (s *step) String() string {
	var parts []string
	for _, c := range s.commands {
		parts = append(parts, fmt.Sprintf("+%s %s (exit %d)", c.delay, strings.Join(c.args(), " "), c.result.Code))
	}
	for _, f := range s.faults {
		if f.struck {
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("+%s %s %s", f.delay, strings.ToUpper(f.name), f.subject)))
		}
	}
	return strings.Join(parts, "; ")
}

// planner makes up steps. It looks at nothing but its seed.
type planner struct {
	*rand.Rand
	menu menu
}

func (p *planner) up() *step   { return p.around("up", "up", "start", "status") }
func (p *planner) down() *step { return p.around("down", "down", "start", "restart", "status", "logs") }

func (p *planner) any() *step {
	first := pick(p, []string{"up", "up", "start", "stop", "restart", "restart", "restart", "action"})
	return p.around(first, "up", "start", "stop", "restart", "action", "status", "logs", "runs", "why", "reload")
}

// around returns a step of one command, up to two of the others, and up to three faults.
func (p *planner) around(first string, others ...string) *step {
	s := &step{commands: []*command{{verb: first, service: pick(p, services)}}}
	for range p.IntN(3) {
		s.commands = append(s.commands, &command{verb: pick(p, others), service: pick(p, services), delay: p.delay()})
	}
	for _, at := range p.Perm(len(p.menu))[:1+p.IntN(3)] {
		f := &fault{kind: p.menu[at], service: pick(p, services), choice: p.IntN(1 << 20), delay: p.delay()}
		s.faults = append(s.faults, f)
	}
	return s
}

// delay favours the first moments, when most is going on.
func (p *planner) delay() time.Duration {
	return time.Duration(p.IntN(1+p.IntN(200))) * time.Millisecond
}

func pick(p *planner, from []string) string { return from[p.IntN(len(from))] }
