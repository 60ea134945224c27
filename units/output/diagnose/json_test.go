package diagnose

import (
	"reflect"
	"testing"
)

func TestParseJSON(t *testing.T) {
	for line, want := range map[string]Entry{
		`{"level":50,"pid":7,"msg":"no cart","err":{"a":[1,"}"]}}`: {Error, "no cart", []Field{{"pid", "7"}, {"err", `{"a":[1,"}"]}`}}},
		`{"event": "caf\u00e9", "levelname": "WARNING", "by": "a b", "id": 12345678901234567890}` + "\r": {
			Warn, "café", []Field{{"by", `"a b"`}, {"id", "12345678901234567890"}},
		},
		`{"event":"login","message":"hello"}`:           {Info, "hello", []Field{{"event", "login"}}},
		`{"level":"loud","msg":"a\nb\u001b[2J","e":""}`: {Info, `a\nb`, []Field{{"level", "loud"}, {"e", `""`}}},
		`{"level":"debug","message":{"a":1}}`:           {Debug, "", []Field{{"message", `{"a":1}`}}},
		`{"log":{"level":"warn","logger":"a"}}`:         {Warn, "", []Field{{"log", `{"level":"warn","logger":"a"}`}}},
		"\uFEFF\x1b[31m{\"level\":\"error\"}\x1b[0m":    {Error, "", nil},
	} {
		got, ok := ParseJSON(line)
		if !ok || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %#v, %v", line, got, ok)
		}
	}
	for _, line := range []string{"", "text", "level=info msg=a", "{}", `{"a":1}`, `[{"level":50}]`, `{"level":50`, `{"level":50} more`} {
		if got, ok := ParseJSON(line); ok {
			t.Errorf("%s gives %#v", line, got)
		}
	}
}

func TestEntryString(t *testing.T) {
	entry, _ := ParseJSON(`{"level":40,"msg":"slow","ms":900}`)
	if got := entry.String(); got != "WARN slow ms=900" {
		t.Errorf("got %q", got)
	}
}
