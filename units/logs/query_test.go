package logs

import (
	"testing"

	"pgregory.net/rapid"
)

func TestACursorOpensOnlyForItsOwnQuery(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		inner := rapid.String().Draw(t, "cursor")
		ours, other := &logSearch{queryID: "0123456789abcdef"}, &logSearch{queryID: "0123456789abcdee"}
		if got, err := ours.decodeCursor(ours.encodeCursor(inner)); err != nil || got != inner {
			t.Fatalf("got %q, %v", got, err)
		}
		if _, err := other.decodeCursor(ours.encodeCursor(inner)); err == nil || err.Error() != errInvalidCursor().Error() {
			t.Fatalf("the error is %v", err)
		}
	})
}
