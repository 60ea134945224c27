package terminal

import "io"

// plainLines removes the carriage returns that a terminal puts before each line
// feed. Others, as in a progress bar, pass once the next byte is known.
type plainLines struct {
	w       io.Writer
	returns int
	buf     []byte
}

// maxReturns bounds what is held back.
const maxReturns = 8

func (p *plainLines) Write(data []byte) (int, error) {
	p.buf = p.buf[:0]
	for _, b := range data {
		switch {
		case b == '\n':
			p.returns = 0
		case b == '\r' && p.returns < maxReturns:
			p.returns++
			continue
		case b != '\r':
			for ; p.returns > 0; p.returns-- {
				p.buf = append(p.buf, '\r')
			}
		}
		p.buf = append(p.buf, b)
	}
	if _, err := p.w.Write(p.buf); err != nil {
		return 0, err
	}
	return len(data), nil
}
