package journalread

import (
	"errors"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestCursorSurvivesEncodingAndRefusesDamage(t *testing.T) {
	check(t, func(t *rapid.T) {
		var c cursor
		for p := range rapid.IntRange(1, len(c.at)).Draw(t, "parts") {
			copy(c.at[p].Series[:], rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "series"))
			c.at[p].Number, c.at[p].time = rapid.Uint64().Draw(t, "number"), rapid.Int64Min(0).Draw(t, "time")
		}
		for range rapid.IntRange(0, maxBookmarks).Draw(t, "bookmarks") {
			c.bookmarks = append(c.bookmarks, bookmark{rapid.Uint32().Draw(t, "run"), rapid.Uint64().Draw(t, "next")})
		}
		text := c.encode("shop")
		if got, err := decodeCursor(text, "shop"); err != nil || !reflect.DeepEqual(got, c) {
			t.Fatalf("got %+v, %v, want %+v", got, err, c)
		}
		if _, err := decodeCursor(text, "blog"); !errors.Is(err, ErrBadCursor) {
			t.Fatalf("another checkout got %v", err)
		}
		i := rapid.IntRange(1, len(text)-1).Draw(t, "place")
		for _, damaged := range []string{text[:i], text[:i] + text[i+1:], text[:i] + string(text[i]^1) + text[i+1:]} {
			if _, err := decodeCursor(damaged, "shop"); !errors.Is(err, ErrBadCursor) {
				t.Fatalf("%q, damaged to %q, got %v", text, damaged, err)
			}
		}
	})
}

func TestACursorWithoutAnOverflowJournalKeepsItsForm(t *testing.T) {
	want := cursor{at: positions{{Place: Place{[16]byte{1}, 7}, time: 1 << 50}}, bookmarks: []bookmark{{1, 2}}}
	if got, err := decodeCursor("AQAAAAAAAAAAAAAAAAAAAAeAgICAgICAAgECczpq-A", "c"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzCursor(f *testing.F) {
	f.Add(cursor{}.encode("c"))
	f.Add(cursor{at: positions{{Place: Place{Number: 7}, time: 1 << 50}, {time: 9}}, bookmarks: []bookmark{{1, 2}}}.encode("c"))
	f.Add("s=00ff;i=1;b=2;t=5")
	f.Fuzz(func(t *testing.T, text string) {
		if p := parsePosition(text); p.time >= 0 && parsePosition(p.flag()[len("--cursor="):]) != p {
			t.Fatalf("%+v does not survive %s", p, p.flag())
		}
		c, err := decodeCursor(text, "c")
		if err != nil && !errors.Is(err, ErrBadCursor) || err == nil && text != "" && c.encode("c") != text {
			t.Fatalf("%q gave %+v, %v", text, c, err)
		}
	})
}
