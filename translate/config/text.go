package config

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// MaxFileSize is the most bytes that a configuration or dotenv file may hold.
const MaxFileSize = 4 << 20

// MaxServices is the most services that a project may have.
const MaxServices = 1000

// TooManyServices is the fault of a project past MaxServices.
const TooManyServices = "the project has more than 1,000 services"

// Text returns a file's contents with no BOM and with LF line ends. It gives an
// *Error for a file that is too large or is not UTF-8 text.
func Text(path string, data []byte) ([]byte, error) {
	refuse := func(before []byte, message, hint string) ([]byte, error) {
		return nil, Invalid(Fault(PositionAfter(path, before), hint, "%s", message))
	}
	const resave = "Save the file as UTF-8."
	if len(data) > MaxFileSize {
		return refuse(nil, "the file is larger than 4 MiB", "")
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return refuse(nil, "the file is UTF-16", resave)
	}
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		switch {
		case r == 0:
			return refuse(data[:i], "the file holds a NUL byte, so it is UTF-16 or not text", resave)
		case r == utf8.RuneError && size == 1:
			return refuse(data[:i], fmt.Sprintf("byte 0x%X is not UTF-8", data[i]), resave)
		}
		i += size
	}
	return data, nil
}

// PositionAfter returns the place in a file that follows the text before.
func PositionAfter(path string, before []byte) Position {
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return Position{File: path, Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1}
}
