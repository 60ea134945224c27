package tui

import (
	"io"
	"os"
	"regexp"
	"sync/atomic"

	"github.com/gdamore/tcell/v2"
)

// openScreen returns the process's terminal as a screen that has been initialised.
func openScreen() (tcell.Screen, error) {
	tty, err := tcell.NewDevTty()
	if err != nil {
		return nil, err
	}
	description, err := tcell.LookupTerminfo(os.Getenv("TERM"))
	if err != nil && os.Getenv("TERM") != "dumb" {
		// A new terminal's name often reaches a host, over ssh, before its description does. They all understand xterm's.
		description, err = tcell.LookupTerminfo("xterm-256color")
	}
	if err != nil {
		return nil, err
	}
	screen, err := tcell.NewTerminfoScreenFromTtyTerminfo(&backgroundTty{Tty: tty, answer: regexp.MustCompile(backgroundAnswer)}, description)
	if err != nil {
		return nil, err
	}
	if err := screen.Init(); err != nil {
		return nil, err
	}
	// In a locale that is not UTF-8, each of these would be a question mark.
	for symbol, ascii := range map[rune]string{
		'╭': "+", '╮': "+", '╰': "+", '╯': "+", '▌': ">", '▸': ">", '›': ">", '◂': "<", '▾': "v", '☐': ".", '☑': "x", '…': "~", '•': "*", '×': "x",
		'●': "*", '✓': "+", '◐': "~", '◑': "~", '◌': ".", '↻': "r", '■': "#", '▲': "!", '✗': "X", '◇': "-", '○': "o",
		'▁': "_", '▂': "_", '▃': ".", '▄': "-", '▅': "-", '▆': "=", '▇': "#", '█': "#",
	} {
		screen.RegisterRuneFallback(symbol, ascii)
	}
	return screen, nil
}

// backgroundTty picks out of the input the terminal's answer about its background colour,
// which tcell reads and discards. So nothing waits for a terminal that gives
// none, and no key that is typed meanwhile is lost.
type backgroundTty struct {
	tcell.Tty
	answer *regexp.Regexp
	// answered is set once the question has been put.
	answered atomic.Pointer[func(tcell.Color)]
	// recent is the end of the input, since an answer may come in pieces.
	recent []byte
}

const (
	backgroundQuestion = "\x1b]11;?\x1b\\"
	backgroundAnswer   = `\x1b\]11;rgba?:([[:xdigit:]]{2})[[:xdigit:]]*/([[:xdigit:]]{2})[[:xdigit:]]*/([[:xdigit:]]{2})`
)

func (t *backgroundTty) Read(p []byte) (int, error) {
	const longestAnswer = 32
	n, err := t.Tty.Read(p)
	t.recent = append(t.recent[max(0, len(t.recent)-longestAnswer):], p[:max(n, 0)]...)
	if m, answered := t.answer.FindSubmatch(t.recent), t.answered.Load(); m != nil && answered != nil {
		(*answered)(tcell.GetColor("#" + string(m[1]) + string(m[2]) + string(m[3])))
		t.recent = nil
	}
	return n, err
}

// askBackground asks the terminal for its background colour, and restyles if it answers.
func (a *app) askBackground() {
	tty, _ := a.screen.Tty()
	if t, ok := tty.(*backgroundTty); ok {
		t.answered.Store(new(func(color tcell.Color) { a.queue.post(a.ctx, func() { a.background = color; a.restyle() }) }))
		_, _ = io.WriteString(t, backgroundQuestion) // if this fails, the terminal is taken to be dark
	}
}
