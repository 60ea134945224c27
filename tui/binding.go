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
	help string
	// section is a heading in the help, before this row.
	section string
	// when says whether the key applies now; nil means always.
	when func() bool
	// hint returns the footer's word for it, or "" to leave it out; so does nil.
	hint func() string
	// pinned keeps the hint at the footer's right end however narrow that is.
	pinned bool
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

// shown gives the binding a hint while a condition holds.
func (b binding) shown(word string, while func() bool) binding {
	return b.hinted(func() string {
		if while() {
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
		on("↑ k", "Up", func() { move(-1) }),
		on("↓ j", "Down", func() { move(1) }),
		on("PgUp", "A page up", func() { move(-max(page()-1, 1)) }),
		on("PgDn", "A page down", func() { move(max(page()-1, 1)) }),
		on("Home", "To the start", func() { move(-far) }),
		on("End", "To the end", func() { move(far) }),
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
	for _, b := range table {
		if label := a.hintOf(b); !b.pinned && label != nil && left+label.Width() <= right {
			place(left, b, label)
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

func (a *app) showHelp() {
	const keyWidth, columnWidth = 10, 52
	var sections [][]text.Line
	for _, b := range a.keys {
		if b.section != "" {
			sections = append(sections, []text.Line{text.New(a.look.Bold, b.section)})
		}
		if last := len(sections) - 1; b.help != "" {
			sections[last] = append(sections[last], text.New(a.look.Accent, strings.Join(b.keys, " ")).Left(keyWidth).Add(a.look.Normal, b.help))
		}
	}
	a.open(&sheet{title: "Keys", body: func(width int) []text.Line {
		var lines []text.Line
		for _, section := range sections {
			lines = append(append(lines, section...), nil)
		}
		if width < 2*columnWidth {
			return lines[:len(lines)-1]
		}
		split := len(sections[0]) + len(sections[1]) + 2
		left, right := lines[:split-1], lines[split:]
		for i := range min(len(left), len(right)) {
			left[i] = left[i].Left(columnWidth + 2).Then(right[i])
		}
		return left
	}})
}
