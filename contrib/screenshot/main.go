// Command screenshot turns the output of `tmux capture-pane -ep` into an SVG picture.
// The script "take" makes the README's picture that way.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"html"
	"image"
	"io"
	"log"
	"os"
	"strings"

	"github.com/gdamore/tcell/v2"

	"kranz/tui/text"
	"kranz/units/logs"
)

const cellWidth, cellHeight, margin = 9, 20, 14

// colors are a terminal's own: its background, its foreground and the first eight of its palette.
type colors struct {
	background, foreground string
	palette                [8]string
}

func main() {
	light := flag.Bool("light", false, "use a light terminal's colours")
	flag.Parse()
	c := colors{"#16181d", "#d7dae0", [8]string{"#16181d", "#f0717b", "#8fcf7a", "#e5c07b", "#61afef", "#c678dd", "#56c2d0", "#d7dae0"}}
	if *light {
		c = colors{"#ffffff", "#24292f", [8]string{"#24292f", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#1b7c83", "#d0d7de"}}
	}
	capture, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	screen, err := replay(string(capture))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := os.Stdout.WriteString(c.picture(screen)); err != nil {
		log.Fatal(err)
	}
}

// replay draws a capture on a screen of its size.
func replay(capture string) (tcell.Screen, error) {
	screen := tcell.NewSimulationScreen("")
	if err := screen.Init(); err != nil {
		return nil, err
	}
	// A style lasts from one row of a capture into the next, so the rows are read as one line.
	var rows []int
	width := 0
	for scanner := bufio.NewScanner(strings.NewReader(capture)); scanner.Scan(); {
		rows = append(rows, text.Plain(scanner.Text()).Width())
		width = max(width, rows[len(rows)-1])
	}
	screen.SetSize(width, len(rows))
	all := text.Output(logs.Event{Raw: capture}, tcell.StyleDefault)
	for y, cells := range rows {
		row := text.Canvas{Rectangle: image.Rect(0, y, cells, y+1), Screen: screen, Paint: func(s tcell.Style) tcell.Style { return s }}
		row.Print(0, 0, all)
		all = all.Skip(cells)
	}
	return screen, nil
}

func (c colors) css(color tcell.Color, otherwise string) string {
	switch {
	case color == tcell.ColorDefault:
		return otherwise
	case !color.IsRGB() && color-tcell.ColorValid < 16:
		return c.palette[(color-tcell.ColorValid)%8]
	}
	return color.CSS()
}

// stroke draws the borders, because fonts leave gaps between their pieces. Each starts at a cell's corner.
func stroke(glyph string) string {
	return map[string]string{
		"─": "m0 10h9", "│": "m4.5 0v20", "├": "m4.5 0v20m0-10h4.5", "└": "m4.5 0v10h4.5",
		"╭": "m9 10q-4.5 0-4.5 5v5", "╮": "m0 10q4.5 0 4.5 5v5", "╰": "m9 10q-4.5 0-4.5-5v-5", "╯": "m0 10q4.5 0 4.5-5v-5",
	}[glyph]
}

func (c colors) picture(screen tcell.Screen) string {
	columns, rows := screen.Size()
	width, height := columns*cellWidth+2*margin, rows*cellHeight+2*margin
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-size="15" `+
		`font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">`+"\n"+`<rect width="%[1]d" height="%[2]d" rx="8" fill="%s"/>`+"\n", width, height, c.background)
	for y := range rows {
		for x := 0; x < columns; {
			// A run is the cells of one style, all of them borders or none.
			glyph, style, _ := screen.Get(x, y)
			var run []string
			for at := x; at < columns; at++ {
				next, nextStyle, _ := screen.Get(at, y)
				if nextStyle != style || (stroke(next) == "") != (stroke(glyph) == "") {
					break
				}
				run = append(run, next)
			}
			c.drawRun(&svg, margin+x*cellWidth, margin+y*cellHeight, run, style)
			x += len(run)
		}
	}
	return svg.String() + "</svg>\n"
}

func (c colors) drawRun(svg *strings.Builder, left, top int, run []string, style tcell.Style) {
	fg, bg, attributes := style.Decompose()
	ink, paper := c.css(fg, c.foreground), c.css(bg, c.background)
	if attributes&tcell.AttrReverse != 0 {
		ink, paper = paper, ink
	}
	if paper != c.background {
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", left, top, len(run)*cellWidth, cellHeight, paper)
	}
	var extra string
	if attributes&tcell.AttrDim != 0 {
		extra = ` opacity=".55"`
	}
	if stroke(run[0]) != "" {
		var path string
		for i, glyph := range run {
			path += fmt.Sprintf("M%d %d%s", left+i*cellWidth, top, stroke(glyph))
		}
		fmt.Fprintf(svg, `<path d="%s" fill="none" stroke="%s"%s/>`+"\n", path, ink, extra)
		return
	}
	if attributes&tcell.AttrBold != 0 {
		extra += ` font-weight="bold"`
	}
	// Each word is pinned to its cells, whatever font the viewer has.
	for at := 0; at < len(run); at++ {
		start := at
		for at < len(run) && run[at] != " " {
			at++
		}
		if at > start {
			fmt.Fprintf(svg, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`+"\n",
				left+start*cellWidth, top+15, (at-start)*cellWidth, ink, extra, html.EscapeString(strings.Join(run[start:at], "")))
		}
	}
}
