package config

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
)

func TestMaskerHidesEverySpellingAndSparesPlainWords(t *testing.T) {
	m := NewMasker([]string{"postgres", "dev", "1", "true", "p@ss/w rd!&", "enc%23oded%3F1", "xkqjzmvbwp", privateKey, "open\nsesame"})
	for text, want := range map[string]string{
		"postgres: dev 1 true":               "postgres: dev 1 true",
		"postgres://postgres:postgres@db/x":  "postgres://postgres:[redacted]@db/x",
		"a://u:dev@h b://u:1@h u:devil@h":    "a://u:[redacted]@h b://u:[redacted]@h u:devil@h",
		"jdbc:x?user=dev&password=dev":       "jdbc:x?user=dev&password=[redacted]",
		"<p@ss/w rd!&> <xkqjzmvbwp>":         "<[redacted]> <[redacted]>",
		"u:p%40ss%2Fw%20rd%21%26@h":          "u:[redacted]@h",
		"u:p%40ss%2fw%20rd%21%26@h":          "u:[redacted]@h",
		"u:p%40ss%2Fw%20rd!%26@h":            "u:[redacted]@h",
		"?p=p%40ss%2Fw+rd%21%26":             "?p=[redacted]",
		`{"p":"p@ss/w rd!\u0026"}`:           `{"p":"[redacted]"}`,
		"enc%23oded%3F1 enc#oded?1":          "[redacted] [redacted]",
		"xkqjzmvbwpxkqjzmvbwp":               "[redacted][redacted]",
		"say open\r\nsesame\r\nopen\nup":     "say [redacted]\r\n[redacted]\r\nopen\nup",
		"key " + privateKey:                  "key " + strings.Repeat("[redacted]\n", 5),
		fmt.Sprintf("%q", privateKey):        `"[redacted]\n"`,
		"> " + privateKey[28:92] + "\n> end": "> [redacted]\n> end",
	} {
		if got := m.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
	if none := NewMasker([]string{"", " "}); none != nil || none.Mask("a://u:p@h") != "a://u:p@h" {
		t.Error("no secrets make a Masker that masks")
	}
}

func TestMaskerFindsASecretOfAnyLengthAtAnyOffset(t *testing.T) {
	for _, length := range []int{shortSecret, 9, 13, maxPattern, maxPattern + 1, 5 * maxPattern} {
		var secret string
		for len(secret) < length {
			secret += "7" + rand.Text()
		}
		m := NewMasker([]string{secret[:length]})
		for offset := range 2 * stride {
			padding := strings.Repeat(" ", offset)
			if got := m.Mask(padding + secret[:length]); got != padding+Redacted || m.Reach() > maxPattern {
				t.Errorf("%d bytes at %d gave %.40q, with a reach of %d", length, offset, got, m.Reach())
			}
		}
	}
}

func TestAStreamMayPauseAnywhere(t *testing.T) {
	m := NewMasker([]string{"s3cr3t-values", "dev", privateKey})
	text := []byte("a s3cr3t-values, x://u:dev@h and\n" + privateKey + "done")
	for pause := range len(text) {
		held, _ := m.Undecided(text[:pause])
		got := string(m.MaskPart(text[:pause], 0, pause-held, Redacted)) + string(m.MaskPart(text, pause-held, len(text), Redacted))
		if want := m.Mask(string(text)); got != want {
			t.Errorf("a pause after %q gave %q", text[:pause], got)
		}
	}
	for text, want := range map[string]string{"Password:": "0 false", "yes": "1 false", "a s3cr": "4 true", "u:de": "2 true", "s3cr3t-values": "0 false"} {
		if got := fmt.Sprint(m.Undecided([]byte(text))); got != want {
			t.Errorf("Undecided(%q) = %s, want %s", text, got, want)
		}
	}
}

func BenchmarkMasker(b *testing.B) {
	secrets := []string{"postgres", "dev", privateKey}
	for range 20 {
		secrets = append(secrets, rand.Text()+"/+")
	}
	m := NewMasker(secrets)
	for name, line := range map[string]string{
		"plain":    "12:00:01 GET /orders/recent 200 in 12 ms for a returning customer, request",
		"json":     `{"time":"12:00:01","level":"info","path":"/orders/recent","status":200},`,
		"word":     "12:00:01 LOG: postgres has written a checkpoint in 12 ms, at the location",
		"escaped":  `{"time":"12:00:01","path":"/orders?from=a%20b&to=c","said":"\"hello\""},`,
		"coloured": "12:00:01 \x1b[32mGET\x1b[0m /orders/recent \x1b[1m200\x1b[0m in 12 ms for a customer, request",
	} {
		var text bytes.Buffer
		for i := 0; text.Len() < 64<<10; i++ {
			fmt.Fprintln(&text, line, i)
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				m.MaskPart(text.Bytes(), 0, text.Len(), Redacted)
			}
		})
	}
}
