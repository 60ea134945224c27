package main

import (
	"testing"
	"time"

	"kranz/units/words"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{words.Duration(42 * time.Millisecond), "42ms"},
		{words.Duration(1290 * time.Millisecond), "1.2s"},
		{words.Duration(61500 * time.Millisecond), "1m1s"},
		{words.Duration(125 * time.Minute), "2h5m"},
		{words.Duration(50 * time.Hour), "2d2h"},
		{words.Bytes(0), "0.0 KiB"},
		{words.Bytes(512 << 20), "512.0 MiB"},
		{words.Bytes(1<<64 - 1), "16.0 EiB"},
		{plain("a\x1b]0;title\x07\tb\nc\n"), "a b c"},
		{sentence("one\ntwo\x1b[2J"), "one\ntwo."},
		{sentence("Did you mean it?"), "Did you mean it?"},
		{wrap("aa bb\ncc\n\ndd", 5), "aa bb\ncc\n\ndd"},
		{words.Sparkline([]float64{0, 50, 100}, 10, sparkWidth), "▁▅█"},
		{words.Sparkline([]float64{0, 0.1}, 10, sparkWidth), "▁▁"},
		{words.Sparkline(append(make([]float64, 59), 1), 1, sparkWidth), "▁▁▁▁▁▁▁▁▁▁▁▁▁▁█"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
