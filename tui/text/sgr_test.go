package text

import (
	"testing"

	"github.com/gdamore/tcell/v2"

	"kranz/units/logs"
)

func TestOutputStyles(t *testing.T) {
	plain := tcell.StyleDefault
	for sequence, want := range map[string]tcell.Style{
		"1;31":            plain.Bold(true).Foreground(tcell.ColorMaroon),
		"1;31;":           plain,
		"92;104":          plain.Foreground(tcell.ColorLime).Background(tcell.ColorBlue),
		"31;39;7;27":      plain,
		"38;5;208;3":      plain.Foreground(tcell.PaletteColor(208)).Italic(true),
		"48;2;1;2;3":      plain.Background(tcell.NewRGBColor(1, 2, 3)),
		"38:2::1:2:3;9":   plain.Foreground(tcell.NewRGBColor(1, 2, 3)).StrikeThrough(true),
		"58;5;1;5;8":      plain,
		"38;2;1":          plain,
		"999999999999999": plain,
	} {
		line := Output(logs.Event{Raw: "\x1b[" + sequence + "mx"}, plain)
		if got := line[len(line)-1]; got.style != want || line.String() != "x" {
			t.Errorf("%s gives %#v", sequence, line)
		}
	}
}

func TestTabsStopAcrossStyles(t *testing.T) {
	if got := Output(logs.Event{Raw: "界\x1b[1mb\tc"}, tcell.StyleDefault).String(); got != "界b     c" {
		t.Errorf("got %q", got)
	}
}
