package tui

import (
	"math"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"kranz/tui/text"
)

// far is a distance that reaches the end of any list.
const far = math.MaxInt32

// binding is a row of a key table, which feeds dispatch, the footer and help alike.
type binding struct {
	// keys are named as keyName has them; the footer shows the first.
	keys []string
	// help, if empty, has the row above speak for this key too.
	help string
	// section is a heading in the help, before this row.
	section string
	// when says whether the key applies now; nil means always.
	when func() bool
	// hints are the footer's words for it. The first that is not empty counts.
	hints []hint
	do    func()
}

// rank orders the claims to the footer's room.
type rank int

const (
	// pinned stays at the footer's right end however narrow that is.
	pinned rank = iota
	// urgent is for the way out of a state.
	urgent
	usual
	minor
	// spare shows only on a wide screen.
	spare
)

type hint struct {
	rank rank
	word func() string
}

func always() bool { return true }

func (b binding) applies() bool { return b.when == nil || b.when() }

func on(keys, help string, do func()) binding {
	return binding{keys: strings.Fields(keys), help: help, do: do}
}

func (b binding) under(section string) binding { b.section = section; return b }

func (b binding) only(when func() bool) binding { b.when = when; return b }

func (b binding) hinted(r rank, word func() string) binding {
	b.hints = append(b.hints, hint{r, word})
	return b
}

// shown gives the binding a hint while a condition holds.
func (b binding) shown(r rank, word string, while func() bool) binding {
	return b.hinted(r, func() string {
		if while() {
			return word
		}
		return ""
	})
}

func (b binding) roomy(word string) binding { return b.shown(spare, word, always) }

// button is a binding that always shows.
func button(keys, label string, do func()) binding {
	return on(keys, label, do).shown(usual, label, always)
}

func keyName(event *tcell.EventKey) string {
	switch key := event.Key(); {
	case event.Modifiers()&tcell.ModAlt != 0:
		return ""
	case key == tcell.KeyRune && event.Rune() == ' ':
		return "Space"
	case key == tcell.KeyRune:
		return string(event.Rune())
	case key == tcell.KeyBacktab:
		return "Shift+Tab"
	}
	return strings.NewReplacer("-", "+", "PgUp", "PgUp", "Up", "↑", "Down", "↓", "Left", "←", "Right", "→").Replace(tcell.KeyNames[event.Key()])
}

// dispatch runs the first binding that has the key and applies, and reports whether there was one.
func dispatch(table []binding, event *tcell.EventKey) bool {
	name := keyName(event)
	at := slices.IndexFunc(table, func(b binding) bool { return slices.Contains(b.keys, name) && b.applies() })
	if at >= 0 {
		table[at].do()
	}
	return at >= 0
}

// movement is the keys that move through anything long.
func movement(move func(rows int), page func() int) []binding {
	return []binding{
		on("↑ k", "Move; k j too", func() { move(-1) }),
		on("↓ j", "", func() { move(1) }),
		on("PgUp", "", func() { move(-max(page()-1, 1)) }),
		on("PgDn", "", func() { move(max(page()-1, 1)) }),
		on("Home", "", func() { move(-far) }),
		on("End", "", func() { move(far) }),
	}
}

// drawHints draws, as buttons, as many of the keys that apply as fit.
func (a *app) drawHints(c text.Canvas, table []binding) {
	const gap, wide = 2, 100
	labels := make([]text.Line, len(table))
	ranks := make([]rank, len(table))
	for i, b := range table {
		labels[i], ranks[i] = a.hintOf(b)
	}
	place := func(x, i int) {
		c.Print(x, 0, labels[i])
		a.onClick(c.Columns(x, labels[i].Width()), func(bool) { table[i].do() })
	}
	room := c.Dx()
	for i, label := range slices.Backward(labels) {
		if ranks[i] == pinned {
			place(room-label.Width(), i)
			room -= label.Width() + gap
		}
	}
	var chosen []int
	for claim := urgent; claim < spare || claim == spare && c.Dx() >= wide; claim++ {
		for i, label := range labels {
			if label != nil && ranks[i] == claim && label.Width() <= room {
				chosen = append(chosen, i)
				room -= label.Width() + gap
			}
		}
	}
	x := 0
	for _, i := range slices.Sorted(slices.Values(chosen)) {
		place(x, i)
		x += labels[i].Width() + gap
	}
}

// hintOf returns nil for a binding that has no hint now.
func (a *app) hintOf(b binding) (text.Line, rank) {
	for _, h := range b.hints {
		if b.applies() && h.word() != "" {
			return text.New(a.look.Accent.Bold(true), b.keys[0]).Add(a.look.Normal, " "+h.word()), h.rank
		}
	}
	return nil, usual
}
