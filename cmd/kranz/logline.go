package main

import (
	"strconv"
	"strings"

	"kranz/translate/ansi"
	"kranz/units/logs"
	"kranz/units/output/diagnose"
)

const (
	timestampLayout = "2006-01-02T15:04:05.000Z07:00"
	// splitMark ends a piece of a line that was too long to store whole.
	splitMark = " [Kranz: continued]"
)

// logLayout is the columns of a text line.
type logLayout struct {
	timestamps, noTimestamps, noLabels, bare, raw bool

	names nameColumn
}

// nameColumn is the brief start of a line: a name, padded to the longest so far, and a bar.
type nameColumn struct{ width int }

func (c *nameColumn) fit(names ...string) {
	for _, name := range names {
		c.width = max(c.width, width(plain(name)))
	}
}

func (c *nameColumn) print(out *stream, stream, label string) {
	c.fit(label)
	out.text(out.paint(streamStyle(stream), pad(plain(label), c.width)+" |") + " ")
}

func (l *logLayout) print(out *stream, e logs.Event) {
	label := e.Stream
	if e.ShowRun && e.Run != 0 {
		label += "#" + strconv.Itoa(e.Run)
	}
	switch {
	case l.bare:
	case out.terminal != nil && !l.timestamps && !l.noLabels:
		l.names.print(out, e.Stream, label)
	default:
		if !l.noTimestamps {
			out.text(out.paint(dim, e.Timestamp.Local().Format(timestampLayout)) + " ")
		}
		if !l.noLabels {
			out.text(out.paint(streamStyle(e.Stream), "["+plain(label)+" "+e.Source+"]") + " ")
		}
	}
	if l.raw {
		printRaw(out, e)
	} else {
		printLine(out, e)
	}
}

// printLine ends a line that has its prefix. On a terminal, a JSON line reads as level, message and fields.
func printLine(out *stream, e logs.Event) {
	if out.terminal != nil {
		if entry, ok := e.Structured(); ok {
			printStructured(out, entry)
			return
		}
	}
	printRaw(out, e)
}

func printRaw(out *stream, e logs.Event) {
	out.text(eventText(out, e))
	if e.Split {
		out.text(out.paint(dim, splitMark))
	}
	out.text("\n")
}

func printStructured(out *stream, entry diagnose.Entry) {
	level := entry.Level.String()
	out.text(out.paint(styleOf(level), strings.ToUpper(level)))
	if entry.Message != "" {
		out.text(" " + entry.Message)
	}
	for _, field := range entry.Fields {
		out.text(" " + out.paint(dim, field.Key+"=") + field.Value)
	}
	out.text("\n")
}

func eventText(out *stream, e logs.Event) string {
	switch {
	case !out.colour:
		return e.Text
	case e.Source == "kranz" && e.Level == "error":
		return out.paint(red, e.Text)
	case e.Source == "kranz" || e.Context:
		return out.paint(dim, e.Text)
	}
	return ansi.Styled(e.Raw)
}
