package journalread

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

// ErrBadCursor reports a Query.After that no Read of that checkout returned.
var ErrBadCursor = errors.New("the log cursor is damaged or belongs to another checkout")

// position is a place in the journal. The zero value is before every entry.
type position struct {
	// series and number order the entries of one chain of journal files,
	// whatever happens to the clock.
	series [16]byte
	number uint64
	time   int64
}

// parsePosition reads one of journalctl's cursors.
func parsePosition(text string) position {
	var p position
	for part := range strings.SplitSeq(text, ";") {
		switch key, value, _ := strings.Cut(part, "="); key {
		case "s":
			series, _ := hex.DecodeString(value)
			copy(p.series[:], series)
		case "i":
			p.number, _ = strconv.ParseUint(value, 16, 64)
		case "t":
			p.time, _ = strconv.ParseInt(value, 16, 64)
		}
	}
	return p
}

// flag makes journalctl start at p. It includes the entry at p, because
// --after-cursor skips a wanted entry when that one is gone or does not match.
func (p position) flag() string {
	return fmt.Sprintf("--cursor=s=%x;i=%x;t=%x", p.series, p.number, p.time)
}

func (p position) after(other position) bool {
	if p.series == other.series {
		return p.number > other.number
	}
	return p.time > other.time
}

// maxBookmarks keeps cursors short. Repeats follow closely on their originals,
// so only the runs that wrote last need one.
const maxBookmarks = 8

// cursor is where a read stopped.
type cursor struct {
	at        position
	bookmarks []bookmark
}

// bookmark is the line that a run is expected to continue with.
type bookmark struct {
	run  uint32
	next uint64
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

func (c cursor) encode(checkout string) string {
	b := binary.AppendUvarint(c.at.series[:], c.at.number)
	b = binary.AppendUvarint(b, uint64(c.at.time))
	for _, mark := range c.bookmarks {
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(mark.run)), mark.next)
	}
	b = binary.BigEndian.AppendUint32(b, checksum(checkout+string(b)))
	return base64.RawURLEncoding.EncodeToString(b)
}

func decodeCursor(text, checkout string) (cursor, error) {
	var c cursor
	if text == "" {
		return c, nil
	}
	b, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(b) < len(c.at.series)+crc32.Size {
		return cursor{}, ErrBadCursor
	}
	b = b[copy(c.at.series[:], b) : len(b)-crc32.Size]
	number := func() uint64 {
		value, size := binary.Uvarint(b)
		b = b[max(size, 0):]
		return value
	}
	c.at.number, c.at.time = number(), int64(number())
	for len(b) > 0 && len(c.bookmarks) < maxBookmarks {
		c.bookmarks = append(c.bookmarks, bookmark{run: uint32(number()), next: number()})
	}
	// Encoding again checks the checksum and every malformation at once.
	if c.at.time < 0 || c.encode(checkout) != text {
		return cursor{}, ErrBadCursor
	}
	return c, nil
}
