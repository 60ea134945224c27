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
	"time"
)

// ErrBadCursor reports a Query.After that no Read of that checkout returned.
var ErrBadCursor = errors.New("the log cursor is damaged or belongs to another checkout")

// Place orders the entries of one chain of journal files, whatever happens to the clock.
type Place struct {
	Series [16]byte
	Number uint64
}

// position is a place in one journal. The zero value is before every entry, and one with
// only a time is after every entry of that time. In another series, only its time counts.
type position struct {
	Place
	time int64
}

func (l *Line) position() position { return position{l.Place, micros(l.Time)} }

// parsePosition reads one of journalctl's cursors.
func parsePosition(text string) position {
	var p position
	for part := range strings.SplitSeq(text, ";") {
		switch key, value, _ := strings.Cut(part, "="); key {
		case "s":
			series, _ := hex.DecodeString(value)
			copy(p.Series[:], series)
		case "i":
			p.Number, _ = strconv.ParseUint(value, 16, 64)
		case "t":
			p.time, _ = strconv.ParseInt(value, 16, 64)
		}
	}
	return p
}

// flag makes journalctl start at p. It includes the entry at p, because
// --after-cursor skips a wanted entry when that one is gone or does not match.
func (p position) flag() string {
	return fmt.Sprintf("--cursor=s=%x;i=%x;t=%x", p.Series, p.Number, p.time)
}

// seek returns the arguments that skip what is before p or as old as floor.
func (p position) seek(floor int64) []string {
	switch {
	case floor <= p.time && p.Place != Place{}:
		return []string{p.flag()}
	case max(floor, p.time) > 0:
		return []string{fmt.Sprintf("--since=@%d", max(floor, p.time)/1e6)}
	}
	return nil
}

func (p position) after(other position) bool {
	if p.Series == other.Series && p.Place != (Place{}) {
		return p.Number > other.Number
	}
	return p.time > other.time
}

// back returns an earlier position.
func (p position) back(entries uint64, by time.Duration) position {
	p.Number -= min(p.Number, entries)
	p.time -= by.Microseconds()
	return p
}

// positions holds a place in each part of a Journal.
type positions [2]position

// time is that of the later place.
func (p positions) time() int64 { return max(p[mainPart].time, p[overflowPart].time) }

// maxBookmarks keeps cursors short. Repeats follow closely on their originals,
// so only the runs that wrote last need one.
const maxBookmarks = 8

// cursor is where a read stopped.
type cursor struct {
	at        positions
	bookmarks []bookmark
}

// bookmark is the line that a run is expected to continue with.
type bookmark struct {
	run  uint32
	next uint64
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

// encode gives the place in the main journal, the bookmarks and a checksum of
// everything, and after a dot any place in the overflow journal.
func (c cursor) encode(checkout string) string {
	overflow := ""
	if c.at[overflowPart] != (position{}) {
		overflow = "." + base64.RawURLEncoding.EncodeToString(c.at[overflowPart].bytes())
	}
	b := c.at[mainPart].bytes()
	for _, mark := range c.bookmarks {
		b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(mark.run)), mark.next)
	}
	b = binary.BigEndian.AppendUint32(b, checksum(checkout+string(b)+overflow))
	return base64.RawURLEncoding.EncodeToString(b) + overflow
}

func (p position) bytes() []byte {
	return binary.AppendUvarint(binary.AppendUvarint(p.Series[:], p.Number), uint64(p.time))
}

func decodeCursor(text, checkout string) (cursor, error) {
	var c cursor
	if text == "" {
		return c, nil
	}
	// Encoding again checks the checksum and every malformation at once.
	main, overflow, _ := strings.Cut(text, ".")
	b, _ := base64.RawURLEncoding.DecodeString(main)
	fields := cursorFields(b[:max(len(b)-crc32.Size, 0)])
	c.at[mainPart] = fields.position()
	for len(fields) > 0 && len(c.bookmarks) < maxBookmarks {
		c.bookmarks = append(c.bookmarks, bookmark{run: uint32(fields.number()), next: fields.number()})
	}
	fields, _ = base64.RawURLEncoding.DecodeString(overflow)
	c.at[overflowPart] = fields.position()
	if c.at[mainPart].time < 0 || c.at[overflowPart].time < 0 || c.encode(checkout) != text {
		return cursor{}, ErrBadCursor
	}
	return c, nil
}

// cursorFields is what is left to decode of a cursor. Past its end all is zero.
type cursorFields []byte

func (f *cursorFields) number() uint64 {
	value, size := binary.Uvarint(*f)
	*f = (*f)[max(size, 0):]
	return value
}

func (f *cursorFields) position() (p position) {
	*f = (*f)[copy(p.Series[:], *f):]
	p.Number = f.number()
	p.time = int64(f.number())
	return p
}
