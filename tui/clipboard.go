package tui

import (
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/aymanbagabas/go-osc52/v2"
)

// copyOnHost hands text to a program of this machine, and returns where that has put it, or "" if none has.
func copyOnHost(text string) (where string) {
	// Over ssh, this machine's desktop is not the one that the user sits at.
	local := os.Getenv("SSH_CONNECTION") == ""
	for _, copier := range []struct {
		applies        bool
		command, where string
	}{
		{local && os.Getenv("WAYLAND_DISPLAY") != "", "wl-copy", "the clipboard"},
		{local, "xclip -in -selection clipboard", "the clipboard"},
		{local, "xsel --input --clipboard", "the clipboard"},
		{local, "clip.exe", "the clipboard"}, // under WSL
		// By default tmux drops a program's OSC 52, but sends its own for -w.
		{os.Getenv("TMUX") != "", "tmux load-buffer -w -", "tmux's buffer"},
	} {
		words := strings.Fields(copier.command)
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Stdin = strings.NewReader(text)
		if copier.applies && cmd.Run() == nil {
			return copier.where
		}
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
