package relay

import (
	"time"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/translate/config"
	"kranz/units/output/stream"
)

// Secrets are masked as a batch is read from the spool, in view of the bytes on
// either side of it. The spool keeps what was written, so offsets are those of the
// unmasked output, and masking never changes the number of lines.

const (
	// A line with an incomplete end waits until nothing has come for holdTime, or for
	// incompleteTime if it keeps growing. Then it goes out without that end.
	incompleteTime = 3 * holdTime
	// minTail is how much of a spool's end is searched for an unfinished escape sequence.
	minTail = 4 << 10
)

// refreshSecrets takes up the secrets that were added. Commands add theirs before
// they write, so it must be called after the spools were measured.
func (r *run) refreshSecrets() error {
	secrets, version, err := stream.ReadSecrets(r.dir, r.secretsVersion)
	if version != r.secretsVersion {
		r.masker = config.NewMasker(secrets.Values, secrets.PlainNames...)
		r.secretsVersion = version
	}
	return err
}

// incompleteEnd is the end of a spool that cannot be sent before more has come: the start of
// a character, of an escape sequence or of a secret.
type incompleteEnd struct {
	length int64
	// wait is how much longer the rest of its line waits with it.
	wait time.Duration
}

func (r *run) findIncompleteEnd(i kind, e extent, window []byte) (incompleteEnd, error) {
	reach := int64(max(r.masker.Reach(), minTail))
	if unsent := e.size - r.Sent[i]; unsent == 0 || unsent > windowSize+reach {
		return incompleteEnd{}, nil
	}
	tail, err := r.spools[i].read(window, max(e.size-reach, 0), e.size)
	if err != nil {
		return incompleteEnd{}, err
	}
	quietIn := holdTime - time.Since(e.grew)
	n, revealing := r.masker.Undecided(tail)
	if !revealing && quietIn <= 0 {
		// A prompt that happens to end as a secret starts must show in the end. If the
		// rest of the secret does follow, that is masked.
		n = 0
	}
	n += ansi.Unfinished(tail[:len(tail)-n])
	if n == 0 {
		return incompleteEnd{}, nil
	}
	return incompleteEnd{length: int64(n), wait: max(min(quietIn, incompleteTime-time.Since(e.waiting)), 0)}, nil
}

// splitPoint returns where to cut an overlong line that starts with part.
func (r *run) splitPoint(part []byte) int {
	undecided, _ := r.masker.Undecided(part)
	part = part[:len(part)-undecided]
	return len(part) - ansi.Unfinished(part)
}

// readMasked returns a source's output between two offsets. window must have room
// for the masker's reach on either side.
func (r *run) readMasked(i kind, from, to, size int64, window []byte) ([]byte, error) {
	reach := int64(r.masker.Reach())
	start := max(from-reach, 0)
	text, err := r.spools[i].read(window, start, min(to+reach, size))
	if err != nil {
		return nil, err
	}
	masked := r.masker.MaskPart(text, int(from-start), int(to-start), config.Redacted)
	if len(masked) > journalread.MaxText {
		// Thousands of secrets that are shorter than the marker.
		masked = r.masker.MaskPart(text, int(from-start), int(to-start), "*")
	}
	return masked, nil
}
