package mcp

import (
	"cmp"
	"fmt"
	"maps"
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
		c.warnf("only the first %d of %d %s are shown; a narrower call reaches the rest", n, len(items), what)
	}
	return append([]T{}, items[:n]...)
}

// fitMap keeps each entry, in the order of the keys, for which the budget still has room, and warns of the rest.
func fitMap[K cmp.Ordered, V any](c *call, all map[K]V, what string) map[K]V {
	kept, room := map[K]V{}, budget
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if need := size(map[K]V{key: all[key]}); need <= room {
			kept[key], room = all[key], room-need
		}
	}
	if len(kept) < len(all) {
		c.warnf("only %d of %d %s are shown; a narrower call reaches the rest", len(kept), len(all), what)
	}
	return kept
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
	DeclaredPorts []int              `json:"declared_ports,omitempty"`
	DetectedPorts []int              `json:"detected_ports,omitempty"`
	ProbeError    string             `json:"probe_error,omitempty"`
}

// services returns services whole if they fit, and else in brief.
func (c *call) services(all []units.Service) []service {
	listed, room := make([]service, len(all)), budget
	for i, s := range all {
		listed[i] = s
		if room -= size(listed[i]) + 1; room < 0 {
			return c.briefly(all)
		}
	}
	return listed
}

// briefly puts the services in trouble ahead of the cut, if even a brief list needs one.
func (c *call) briefly(all []units.Service) []service {
	c.warnf("the services are too large to show whole, and are in brief; status with fewer selectors, health and service_get have the rest")
	var listed, troubled, well []service
	for _, s := range all {
		brief := briefService{s.Name, s.ReloadState, s.State, s.DeclaredPorts, s.DetectedPorts, s.Health.Problem()}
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
