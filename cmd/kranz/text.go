package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"kranz/translate/ansi"
	"kranz/units/lists"
	"kranz/units/words"
)

// plain makes users' text safe for a terminal, and one line long.
func plain(text string) string {
	return ansi.Plain(strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return ' '
		}
		return r
	}, strings.TrimRight(text, "\n")))
}

// plainLines makes users' text safe for a terminal, and keeps its lines.
func plainLines(text string) string {
	return strings.Join(lists.Map(strings.Split(text, "\n"), ansi.Plain), "\n")
}

// joined lists names in a sentence.
func joined(names []string) string { return plain(strings.Join(names, ", ")) }

// width returns the columns that text takes up, whatever styles it has.
func width(text string) int { return uniseg.StringWidth(ansi.Plain(text)) }

func pad(text string, columns int) string {
	return text + strings.Repeat(" ", max(0, columns-width(text)))
}

// age is the span since a time, in whole seconds, or "" for the zero time.
func age(since time.Time) string {
	if since.IsZero() {
		return ""
	}
	if d := time.Since(since); d >= time.Second {
		return words.Duration(d.Truncate(time.Second))
	}
	return "0s"
}

// clock gives a time as people read it, or "" for the zero time.
func clock(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

// stamp gives a time as programs read it, or "" for the zero time.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

// positive gives a number for which 0 stands for none.
func positive(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func shortID(id string) string { return id[:min(8, len(id))] }

// list prints as its items with commas between, and is still a list to a template.
type list []string

func (l list) String() string { return strings.Join(l, ",") }

func numbers(all []int) list { return lists.Map(all, strconv.Itoa) }
