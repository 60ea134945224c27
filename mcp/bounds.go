package mcp

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"kranz/units"
)

const (
	// budget is the most bytes of JSON that one list in an answer may take.
	budget = 48 << 10
	// leastLine is how much of a line of output is kept however many there are.
	leastLine = 1000
)

func size(value any) int {
	text, _ := encode(value) // what cannot be encoded fails the whole answer later
	return len(text)
}

// fitting returns how many of the first items fit the budget; one at least, if there is one.
func fitting[T any](items []T) int {
	total := 0
	for i, item := range items {
		if total += size(item) + 1; total > budget && i > 0 {
			return i
		}
	}
	return len(items)
}

// fit keeps the first items that fit the budget, and warns of the rest. It never returns nil.
func fit[T any](c *call, items []T, what string) []T {
	n := fitting(items)
	if n < len(items) {
		c.warnf("only the first %d of %d %s are shown; narrow the call for the rest", n, len(items), what)
	}
	return append([]T{}, items[:n]...)
}

// clip cuts text to about limit bytes, and says in its place how much is missing.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return fmt.Sprintf("%s…[%d more bytes]", text[:limit], len(text)-limit)
}

// fitOutput keeps the newest items whose text fits in room bytes. Before it drops
// any it cuts long lines, the shorter the more there are. Texts points to an
// item's text. The result says whether anything was cut or dropped.
func fitOutput[T any](items []T, room int, texts func(*T) []*string) (kept []T, cut bool) {
	total := 0
	for i := range items {
		for _, text := range texts(&items[i]) {
			total += size(*text)
		}
	}
	if total <= room {
		return items, false
	}
	share := room / len(items) / len(texts(&items[0]))
	for i := range slices.Backward(items) {
		for _, text := range texts(&items[i]) {
			// The margin is for the mark of the cut, and for escapes.
			*text = clip(*text, max(leastLine, share*3/4))
			room -= size(*text)
		}
		if room < 0 && i+1 < len(items) {
			return items[i+1:], true
		}
	}
	return items, true
}

// service is one in a list: whole, or else brief.
type service any

// briefService is what a long list says of each service.
type briefService struct {
	Name          string             `json:"name"`
	ReloadState   string             `json:"reload_state"`
	State         units.ServiceState `json:"state"`
	DetectedPorts []int              `json:"detected_ports,omitempty"`
	ProbeError    string             `json:"probe_error,omitempty"`
}

// services returns services whole if they fit, and else in brief.
func (c *call) services(all []units.Service) []service {
	if fitting(all) < len(all) {
		return c.briefly(all)
	}
	listed := make([]service, len(all))
	for i, s := range all {
		listed[i] = s
	}
	return listed
}

// briefly puts the services in trouble ahead of the cut, if even a brief list needs one.
func (c *call) briefly(all []units.Service) []service {
	c.warnf("these %d services are shown in brief; status with a few selectors gives definitions and health", len(all))
	var listed, troubled, well []service
	for _, s := range all {
		brief := briefService{s.Name, s.ReloadState, s.State, s.DetectedPorts, s.Health.Problem()}
		if listed = append(listed, brief); s.Summary() != "" {
			troubled = append(troubled, brief)
		} else {
			well = append(well, brief)
		}
	}
	if fitting(listed) == len(listed) {
		return listed
	}
	return fit(c, append(troubled, well...), "services, those in trouble first,")
}
