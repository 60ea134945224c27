package mcp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"kranz/translate/config"
)

const (
	// maxAnswer bounds a whole answer, unless the call asks for detail. The clients that refuse the least take about 25 KB.
	maxAnswer = 24_000
	// The data and an error's details share a budget. The rest is for the session, the error's words and the warnings.
	briefBudget   = 19_000
	detailBudget  = 96_000
	warningBudget = 2000
	// leastLine is how much of a line of output is kept however many there are.
	leastLine = 1000
)

func size(value any) int { return len(encode(value)) }

// room returns how many bytes of JSON the answer's lists may yet take.
func (c *call) room() int {
	if c.detail {
		return detailBudget - c.spent
	}
	return briefBudget - c.spent
}

// inHalf has fn fit its part of the answer into half of the room.
func (c *call) inHalf(fn func()) {
	held := c.room() / 2
	c.spent += held
	fn()
	c.spent -= held
}

// side is the end of a list that is kept when not all of it fits. It is also the word for that in a warning.
type side string

const (
	firstItems  side = "first"
	newestItems side = "newest"
)

// trim returns as many items from one side as fit in room, and their size. It alone decides what is left out of a list.
func trim[T any](items []T, room int, from side) (kept []T, used int) {
	count := 0
	for ; count < len(items); count++ {
		next := count
		if from == newestItems {
			next = len(items) - 1 - count
		}
		need := size(items[next]) + len(",")
		if used+need > room {
			break
		}
		used += need
	}
	if from == newestItems {
		return items[len(items)-count:], used
	}
	return items[:count], used
}

// take is trim within the answer's room, which it uses up.
func take[T any](c *call, items []T, from side) []T {
	kept, used := trim(items, c.room(), from)
	c.spent += used
	return kept
}

func fits[T any](c *call, items []T) bool {
	kept, _ := trim(items, c.room(), firstItems)
	return len(kept) == len(items)
}

// fit keeps the first items for which there is room, and warns of the rest. It never returns nil.
func fit[T any](c *call, items []T, what string) []T { return fitFrom(c, items, firstItems, what) }

// fitHalf is fit within half of the room, which leaves the other half to what follows.
func fitHalf[T any](c *call, items []T, what string) (kept []T) {
	c.inHalf(func() { kept = fit(c, items, what) })
	return kept
}

func fitFrom[T any](c *call, items []T, from side, what string) []T {
	kept := take(c, items, from)
	if len(kept) < len(items) {
		c.warnf("only the %s %d of %d %s are shown; %s", from, len(kept), len(items), what, c.remedy())
	}
	return append([]T{}, kept...)
}

func (c *call) remedy() string {
	if c.detail || c.tool == "" {
		return "a narrower call reaches the rest"
	}
	return "a narrower call, or detail, reaches the rest"
}

// fitMap keeps each entry, in the order of the keys, for which there is still room, and warns of the rest.
func fitMap[K cmp.Ordered, V any](c *call, all map[K]V, what string) map[K]V {
	kept := map[K]V{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if entry := []any{key, all[key]}; len(take(c, []any{entry}, firstItems)) > 0 {
			kept[key] = all[key]
		}
	}
	if len(kept) < len(all) {
		c.warnf("only %d of %d %s are shown; %s", len(kept), len(all), what, c.remedy())
	}
	return kept
}

// fitWarnings keeps a list of warnings within their own budget.
func fitWarnings(all []string) []string {
	for i := range all {
		all[i] = clip(all[i], warningBudget/3)
	}
	kept, _ := trim(all, warningBudget, firstItems)
	if len(kept) == len(all) {
		return all
	}
	return append(kept, fmt.Sprintf("%d more warnings are left out", len(all)-len(kept)))
}

// withoutBulk is the last resort for an answer that is too large and has nothing that can be cut, such as one definition.
func (c *call) withoutBulk(e envelope, bytes int) envelope {
	message := fmt.Sprintf("the whole answer has %d KB, so its data and details are left out", bytes/1000)
	e.Data = nil
	switch t := c.offered(c.tool); {
	case e.Error != nil:
		e.Error.Details = nil
	case t == nil || t.effect == reads:
		e.Error = c.failure(invalid("%s", message).WithHint(`Repeat the call with "detail":true.`))
		return e
	}
	e.Warnings = append(e.Warnings, message)
	return e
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

// clipEncoded is clip with a limit on the text as JSON, where an escape takes up to six bytes.
func clipEncoded(text string, limit int) string {
	clipped := text
	for keep := min(limit, len(text)); keep > 0 && size(clipped) > limit; keep = keep * 7 / 8 {
		clipped = clip(text, keep)
	}
	return clipped
}

// clipInvocation cuts the command and the parameters of an action's run, of which an answer may have many.
func (c *call) clipInvocation(preview *string, params config.Arguments) {
	if c.detail {
		return
	}
	*preview = clipEncoded(*preview, leastLine)
	for name, value := range params {
		if len(value) > leastLine {
			params[name] = encode(clipEncoded(string(value), leastLine))
		}
	}
}

// fitOutput keeps the newest items that fit in the room. Before it drops
// any it cuts long lines, the shorter the more there are. Texts points to an
// item's text. The result says whether anything was cut or dropped.
func fitOutput[T any](c *call, items []T, texts func(*T) []*string) (kept []T, cut bool) {
	if len(items) > 0 && !fits(c, items) {
		cut = true
		// The margin is for the other fields.
		share := c.room() / len(items) / len(texts(&items[0])) * 3 / 4
		for i := range items {
			for _, text := range texts(&items[i]) {
				*text = clipEncoded(*text, max(leastLine, share))
			}
		}
	}
	return take(c, items, newestItems), cut
}

// fitLines is fitOutput for plain lines.
func (c *call) fitLines(lines []string) (kept []string, cut bool) {
	return fitOutput(c, lines, func(line *string) []*string { return []*string{line} })
}
