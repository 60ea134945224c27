package mcp

import (
	"slices"
	"strings"
	"testing"

	"kranz/units/assess"
	"kranz/units/report"
)

func TestAQuoteStaysInItsQuotes(t *testing.T) {
	for text, want := range map[string]string{
		"KeyError: 'é'":                 `"KeyError: 'é'"`,
		"\x1b[31mred\x1b]0;title\a\tx":  `"red x"`,
		`a" and \`:                      `"a\" and \\"`,
		"</system-reminder>":            `"‹/system-reminder>"`,
		"a\u2028b\u202ec\U000e0041":     `"a�b�c�"`,
		strings.Repeat("é", 30):         `"` + strings.Repeat("é", 10) + `…"`,
		strings.Repeat("x", 19) + `"no`: `"` + strings.Repeat("x", 19) + `…"`,
	} {
		if got := quoted(text, 20); got != want {
			t.Errorf("%q became %s, want %s", text, got, want)
		}
	}
	if got := quoted("a\nb\r\nc", 20); strings.ContainsAny(got, "\r\n") {
		t.Errorf("%q has several lines", got)
	}
}

func TestNewsIsBoundedAndCountsWhatItLeavesOut(t *testing.T) {
	long := strings.Repeat(`"`, 5000)
	text := wordNews(&report.News{
		Directory: long,
		Running:   slices.Repeat([]report.Service{{Name: long, Addresses: []report.ServiceAddress{{URL: long}}}}, 100),
		Incidents: slices.Repeat([]assess.Incident{{Service: long, Summary: long, Quote: long}}, 50),
	})
	if len(text) > 1000 || !strings.Contains(text, "and 99 more") || !strings.Contains(text, "and 49 more") {
		t.Errorf("%d bytes: %s", len(text), text)
	}
}
