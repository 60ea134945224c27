package journalread

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// maxField is far more than any field of ours takes.
const maxField = 1 << 20

var errExport = errors.New("malformed journal export")

// exportReader parses journalctl's export format.
type exportReader struct {
	in  *bufio.Reader
	buf []byte
}

func newExportReader(r io.Reader) *exportReader {
	return &exportReader{in: bufio.NewReaderSize(r, 64<<10)}
}

// next returns the next entry, or io.EOF after the last whole one.
func (r *exportReader) next() (*entry, error) {
	var e entry
	for started := false; ; started = true {
		err := r.readLine()
		if err == io.EOF && (started || len(r.buf) > 0) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, err
		}
		if len(r.buf) == 0 {
			return &e, nil
		}
		if name, value, ok := bytes.Cut(r.buf, []byte{'='}); ok {
			e.set(name, value)
			continue
		}
		name := len(r.buf)
		if err := r.readBinary(); err == io.EOF {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
		e.set(r.buf[:name], r.buf[name:])
	}
}

// drained reports whether the next call of next would have to wait for input.
func (r *exportReader) drained() bool { return r.in.Buffered() == 0 }

// readLine puts a line in buf, without its newline and cut to about maxField.
func (r *exportReader) readLine() error {
	r.buf = r.buf[:0]
	for {
		part, err := r.in.ReadSlice('\n')
		if len(r.buf) < maxField {
			r.buf = append(r.buf, bytes.TrimSuffix(part, []byte{'\n'})...)
		}
		if err != bufio.ErrBufferFull {
			return err
		}
	}
}

// readBinary appends a length-prefixed value to buf, cut to maxField.
func (r *exportReader) readBinary() error {
	var size int64
	if err := binary.Read(r.in, binary.LittleEndian, &size); err != nil {
		return err
	}
	if size < 0 {
		return errExport
	}
	start, kept := len(r.buf), int(min(size, maxField))
	r.buf = slices.Grow(r.buf, kept)[:start+kept]
	if _, err := io.ReadFull(r.in, r.buf[start:]); err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, r.in, size-int64(kept)); err != nil {
		return err
	}
	end, err := r.in.ReadByte()
	if err == nil && end != '\n' {
		return errExport
	}
	return err
}
