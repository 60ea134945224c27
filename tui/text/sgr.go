package text

import (
	"strconv"
	"strings"

	"github.com/gdamore/tcell/v2"

	"kranz/translate/ansi"
	"kranz/units/logs"
)

const tabStop = 8

// Output returns a line of a program's output in its own colours, starting from base.
func Output(e logs.Event, base tcell.Style) Line {
	var line Line
	style, column := base, 0
	styled := ansi.Styled(e.Raw)
	tabs := strings.Contains(styled, "\t")
	for rest := styled; rest != ""; {
		var run, parameters string
		run, rest, _ = strings.Cut(rest, "\x1b[")
		if tabs {
			run, column = expandTabs(run, column)
		}
		line = append(line, span{run, style})
		parameters, rest, _ = strings.Cut(rest, "m")
		style = applySGR(style, base, parameters)
	}
	return line
}

func expandTabs(s string, column int) (expanded string, end int) {
	var b strings.Builder
	for {
		field, rest, tab := strings.Cut(s, "\t")
		b.WriteString(field)
		column += Line{{text: field}}.Width()
		if !tab {
			return b.String(), column
		}
		gap := tabStop - column%tabStop
		b.WriteString(strings.Repeat(" ", gap))
		s, column = rest, column+gap
	}
}

// applySGR applies one Select Graphic Rendition sequence. Blinking and concealment are left out.
func applySGR(style, base tcell.Style, parameters string) tcell.Style {
	foreground, background, _ := base.Decompose()
	for codes := strings.Split(parameters, ";"); len(codes) > 0; {
		parts := strings.Split(codes[0], ":")
		codes = codes[1:]
		switch code := number(parts[0]); {
		case code == 0:
			style = base
		case code == 1:
			style = style.Bold(true)
		case code == 2:
			style = style.Dim(true)
		case code == 22:
			style = style.Bold(false).Dim(false)
		case code == 3, code == 23:
			style = style.Italic(code == 3)
		case code == 4, code == 24:
			style = style.Underline(code == 4 && parts[len(parts)-1] != "0")
		case code == 7, code == 27:
			style = style.Reverse(code == 7)
		case code == 9, code == 29:
			style = style.StrikeThrough(code == 9)
		case code == 39:
			style = style.Foreground(foreground)
		case code == 49:
			style = style.Background(background)
		case code == 38, code == 48, code == 58:
			var color tcell.Color
			if len(parts) == 6 {
				parts = append(parts[:2], parts[3:]...) // drop the colour space
			}
			if len(parts) > 1 {
				color, _ = extendedColor(parts[1:])
			} else {
				color, codes = extendedColor(codes)
			}
			switch code {
			case 38:
				style = style.Foreground(color)
			case 48:
				style = style.Background(color)
			}
		case code%10 > 7:
		case code/10 == 3, code/10 == 9:
			style = style.Foreground(tcell.PaletteColor(code%10 + code/90*8))
		case code/10 == 4, code/10 == 10:
			style = style.Background(tcell.PaletteColor(code%10 + code/100*8))
		}
	}
	return style
}

// extendedColor reads "5;N" or "2;R;G;B" from the start of codes.
func extendedColor(codes []string) (color tcell.Color, rest []string) {
	channel := func(i int) int32 { return int32(min(number(codes[i]), 255)) }
	switch {
	case len(codes) >= 2 && codes[0] == "5":
		return tcell.PaletteColor(int(channel(1))), codes[2:]
	case len(codes) >= 4 && codes[0] == "2":
		return tcell.NewRGBColor(channel(1), channel(2), channel(3)), codes[4:]
	}
	return tcell.ColorDefault, nil
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // an empty parameter means 0
	return n
}
