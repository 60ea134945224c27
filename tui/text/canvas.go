package text

import (
	"image"

	"github.com/gdamore/tcell/v2"
)

// Canvas is a part of a screen. Nothing that is drawn on it lands outside.
type Canvas struct {
	image.Rectangle
	Screen tcell.Screen
	// Paint gives the style that the screen gets for one that is asked for.
	Paint func(tcell.Style) tcell.Style
}

// Part returns the part of c that lies in a rectangle of the screen.
func (c Canvas) Part(r image.Rectangle) Canvas {
	c.Rectangle = c.Intersect(r)
	return c
}

// Rows returns count rows of c, from its row first.
func (c Canvas) Rows(first, count int) Canvas {
	return c.Part(image.Rect(c.Min.X, c.Min.Y+first, c.Max.X, c.Min.Y+first+max(count, 0)))
}

// Columns returns count columns of c, from its column first.
func (c Canvas) Columns(first, count int) Canvas {
	return c.Part(image.Rect(c.Min.X+first, c.Min.Y, c.Min.X+first+max(count, 0), c.Max.Y))
}

// Clear blanks c.
func (c Canvas) Clear() {
	for y := range c.Dy() {
		c.Print(0, y, Space(c.Dx()))
	}
}

// Print draws a line at a column and row of c.
func (c Canvas) Print(x, y int, line Line) {
	if x < 0 || y < 0 || y >= c.Dy() {
		return
	}
	for _, s := range line {
		style := c.Paint(s.style)
		for rest := s.text; rest != ""; {
			cluster, cells := firstCluster(rest)
			if x+cells > c.Dx() {
				return
			}
			// What has no width of its own, such as a change of writing direction, is not sent.
			if cells > 0 {
				c.Screen.Put(c.Min.X+x, c.Min.Y+y, cluster, style)
			}
			rest, x = rest[len(cluster):], x+cells
		}
	}
}

// Lines draws lines from the top of c, each clipped to its width.
func (c Canvas) Lines(lines []Line) {
	for y, line := range lines[:min(len(lines), c.Dy())] {
		c.Print(0, y, line.Clip(c.Dx()))
	}
}
