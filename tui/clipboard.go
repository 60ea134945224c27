package tui

import (
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/atotto/clipboard"
	"github.com/aymanbagabas/go-osc52/v2"
)

// copyOnHost hands text to a program of this machine, and returns where that has put it, or "" if none has.
func copyOnHost(text string) (where string) {
	// Over ssh, this machine's desktop is not the one that the user sits at.
	if os.Getenv("SSH_CONNECTION") == "" && clipboard.WriteAll(text) == nil {
		return "the clipboard"
	}
	// By default tmux drops a program's OSC 52, but sends its own for -w.
	tmux := exec.Command("tmux", "load-buffer", "-w", "-")
	tmux.Stdin = strings.NewReader(text)
	if os.Getenv("TMUX") != "" && tmux.Run() == nil {
		return "tmux's buffer"
	}
	return ""
}

// askTerminalToCopy sends OSC 52, to which there is no answer. tcell sends it only if $TERM is like xterm.
func askTerminalToCopy(terminal io.Writer, text string) error {
	sequence := osc52.New(text)
	if os.Getenv("STY") != "" {
		sequence = sequence.Screen()
	}
	_, err := sequence.WriteTo(terminal)
	return err
}

// copyText says that something was copied only if a program has said so.
func (a *app) copyText(text, what string) {
	fetch(a.ctx, a.queue, func() (string, error) { return a.copyOnHost(text), nil }, func(where string, _ error) {
		if where != "" {
			a.say("Copied " + what + " to " + where + ".")
			return
		}
		tty, _ := a.screen.Tty()
		if tty == nil || askTerminalToCopy(tty, text) != nil {
			a.warn("Nothing was copied: there is no clipboard here.")
			return
		}
		a.say("Asked the terminal to copy " + what + ". If it did not, z lets you select them.")
	})
}
