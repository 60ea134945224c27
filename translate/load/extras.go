package load

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"kranz/translate/config"
	"kranz/translate/lazy"
)

func (p place) limits(n *node) config.Limits {
	return config.Limits{MemoryBytes: p.memory(n.get("memory")), CPUPercent: p.cpu(n.get("cpu")), Tasks: p.integer(n.get("tasks"))}
}

var sizePattern = lazy.Regexp{Pattern: `^([0-9]*\.?[0-9]+) ?(?:([KMGT])I?)?B?$`}

func (p place) memory(n *node) uint64 {
	if !n.isSet() {
		return 0
	}
	text := p.word(n)
	if parts := sizePattern.Get().FindStringSubmatch(strings.ToUpper(text)); parts != nil {
		number, err := strconv.ParseFloat(parts[1], 64)
		size := math.Ldexp(number, 10*slices.Index([]string{"", "K", "M", "G", "T"}, parts[2]))
		// Below 1M nothing runs, and a unit has surely been forgotten.
		if err == nil && (size == 0 || 1<<20 <= size && size < 1<<62) {
			return uint64(size)
		}
	}
	p.fail(n, "memory must be a size of 1M or more, such as 512M or 2G, not %q", text)
	return 0
}

func (p place) cpu(n *node) int {
	if !n.isSet() {
		return 0
	}
	text := p.word(n)
	digits, isPercent := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 20)
	if err != nil || !isPercent && percent != 0 {
		p.fail(n, "cpu must be a whole percentage of one core, such as 150%%, not %q", text)
		return 0
	}
	return int(percent)
}

func (p place) fileWatch(n *node) *config.Watch {
	if n.isOff() {
		return nil
	}
	w := &config.Watch{Paths: each(n.get("paths"), p.pattern), Ignore: each(n.get("ignore"), p.pattern), Debounce: p.duration(n.get("debounce"))}
	if w.Paths == nil {
		p.lacks(n, "watch needs paths")
	}
	return w
}

func (p place) pattern(n *node) string {
	pattern := p.path(n)
	if pattern == "" || !doublestar.ValidatePattern(pattern) {
		p.fail(n, "%q is not a valid glob", pattern)
	}
	return pattern
}

func (p place) onDemand(n *node, ports []config.Port) *config.OnDemand {
	if n.isOff() {
		return nil
	}
	port := n.get("port")
	demand := &config.OnDemand{Port: p.integer(port), Idle: p.duration(n.get("idle"))}
	switch {
	case !port.isSet():
		p.lacks(n, "on_demand needs the port to hold")
	case len(ports) == 0:
		p.failHint(n, "Add ports: [auto] and listen on $PORT.", "on_demand passes connections to the service's first port, and it has none")
	case slices.Contains(ports, config.Port{Number: demand.Port}):
		p.failHint(port, "Use ports: [auto] and listen on $PORT.", "port %d is held for on_demand, so the service cannot listen on it too", demand.Port)
	}
	return demand
}

// calendarPattern is the outline of a systemd calendar expression: a shorthand,
// or weekdays, date and time, then a time zone. systemd checks the numbers.
var calendarPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		shorthand = `(?:minute|hour|dai|week|month|quarter|year|annual|semi-?annual)ly `
		weekdays  = `(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*(?:,|\.\.|-)?)+ `
		part      = `[0-9*][0-9*.,/]*`
		date      = part + `(?:[-~]` + part + `){1,2} `
		clock     = part + `(?::` + part + `){1,2} `
	)
	return regexp.MustCompile(`(?i)^(?:` + shorthand + `|` + weekdays + `(?:` + date + `)?(?:` + clock + `)?|` +
		date + `(?:` + clock + `)?|` + clock + `)(?:[a-z][\w/+-]* )?$`)
})

func (p place) schedule(n *node) string {
	if !n.isSet() {
		return ""
	}
	text := strings.Join(strings.Fields(p.text(n)), " ")
	if every, err := time.ParseDuration(text); err == nil {
		if every < time.Second {
			p.fail(n, "a schedule must be 1s or longer, not %s", text)
		}
	} else if !calendarPattern().MatchString(text + " ") {
		p.fail(n, `schedule must be a duration such as 5m, or a systemd calendar expression such as "Mon..Fri 09:00", not %q`, text)
	}
	return text
}
