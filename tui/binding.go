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
	// hint returns the footer's word for it, or "" to leave it out; so does nil.
	hint func() string
	// pinned keeps the hint at the footer's right end however narrow that is.
	pinned bool
	// urgent says that the hint has first call on the footer's room, as the way out of a state does; minor has the last.
	urgent func() bool
	minor  bool
	// spare is the footer's word for it on a wide screen, if the other hints leave room.
	spare string
	do    func()
}

func (b binding) applies() bool { return b.when == nil || b.when() }

func on(keys, help string, do func()) binding {
	return binding{keys: strings.Fields(keys), help: help, do: do}
}

func (b binding) under(section string) binding { b.section = section; return b }

func (b binding) only(when func() bool) binding { b.when = when; return b }

func (b binding) hinted(hint func() string) binding { b.hint = hint; return b }

func (b binding) roomy(word string) binding { b.spare = word; return b }

func (b binding) first(while func() bool) binding { b.urgent = while; return b }

func (b binding) last() binding { b.minor = true; return b }

// rank orders the claims to the footer's room, lowest first.
func (b binding) rank() int {
	switch {
	case b.urgent != nil && b.urgent():
		return 0
	case b.minor:
		return 2
	}
	return 1
}

// shown gives the binding a hint while a condition holds, and no earlier hint does.
func (b binding) shown(word string, while func() bool) binding {
	return b.hinted(func() string {
		switch {
		case b.hint != nil && b.hint() != "":
			return b.hint()
		case while():
			return word
		}
		return ""
	})
}

// button is a binding that always shows.
func button(keys, label string, do func()) binding {
	return on(keys, label, do).hinted(func() string { return label })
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
	const gap = 2
	left, right := 0, c.Dx()
	place := func(x int, b binding, label text.Line) {
		c.Print(x, 0, label)
		a.onClick(c.Columns(x, label.Width()), func(bool) { b.do() })
	}
	for _, b := range slices.Backward(table) {
		if label := a.hintOf(b); b.pinned && label != nil {
			place(right-label.Width(), b, label)
			right -= label.Width() + gap
		}
	}
	labels, room := make([]text.Line, len(table)), right
	for rank := range 3 {
		for i, b := range table {
			if b.pinned || !b.applies() || b.rank() != rank {
				continue
			}
			if label := a.hintOf(b); label != nil && label.Width() <= room {
				labels[i] = label
				room -= label.Width() + gap
			}
		}
	}
	for i, label := range labels {
		if label != nil {
			place(left, table[i], label)
			left += label.Width() + gap
		}
	}
	if c.Dx() < 100 {
		return
	}
	for _, b := range table {
		if label := a.keyLabel(b, b.spare); b.spare != "" && b.applies() && a.hintOf(b) == nil && left+label.Width() <= right {
			place(left, b, label)
			left += label.Width() + gap
		}
	}
}

func (a *app) hintOf(b binding) text.Line {
	if b.hint == nil || !b.applies() || b.hint() == "" {
		return nil
	}
	return a.keyLabel(b, b.hint())
}

func (a *app) keyLabel(b binding, word string) text.Line {
	return text.New(a.look.Accent.Bold(true), b.keys[0]).Add(a.look.Normal, " "+word)
}
