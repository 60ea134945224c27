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

// printedSecrets returns a Masker, and output in which each of its secrets stands between « and ».
func printedSecrets() (*Masker, []string) {
	m := NewMasker([]string{
		"Grüße2024xyz", "wJalrXUtnFEMI/K7MDENG9", "Tr0ub4&dor$x9", `it's a "b"+~*1`, `back\nslash%41<9`, "key🔑4ever9", "Zq02tokenAbcdef123456",
		"S3cr3t!", "correcthorse", "postgres", "ab", "true",
	})
	return m, []string{
		`"«Gr\u00fc\u00dfe2024xyz»"`, `b'«Gr\xc3\xbc\xc3\x9fe2024xyz»'`, `'«Gr\xfc\xdfe2024xyz»'`, `$'«Gr\303\274\303\237e2024xyz»'`,
		`«Gr&uuml;&szlig;e2024xyz»`, `«Gr&#252;&#xDF;e2024xyz»`, `«Gr%C3%BC%c3%9fe2024xyz»`, `\"«Gr\\u00FC\\u00DFe2024xyz»\"`,
		`«wJalrXUtnFEMI\/K7MDENG9»`, `«wJalrXUtnFEMI\\\/K7MDENG9»`, `«wJalrXUtnFEMI%252FK7MDENG9»`,
		`X="«Tr0ub4&dor\$x9»"`, `«Tr0ub4\&dor\$x9»`, `<b>«Tr0ub4&amp;dor$x9»</b>`, `«Tr0ub4\u0026amp;dor$x9»`,
		`'«it'"'"'s a "b"+~*1»'`, `'«it'\''s a "b"+~*1»'`, `'«it''s a "b"+~*1»'`, `"«it's a ""b""+~*1»"`, `"'«it'\"'\"'s a \"b\"+~*1»'"`,
		`«it\'s\ a\ \"b\"+~\*1»`, `p=«it%27s+a+%22b%22%2B%7E*1»&q`, `«it&#x27;s a &quot;b&quot;+~*1»`,
		`«back\nslash%41<9»`, `«back\\nslash%41\u003c9»`, `«back\nslash%41&lt;9»`, `«back%5Cnslash%2541%3C9»`,
		`«key\ud83d\udd114ever9»`, `«key\U0001f5114ever9»`, `«key\u{1F511}4ever9»`,
		`C:\«Tr0ub4&dor$x9» 100%«Zq02tokenAbcdef123456»`, `\n%20«Zq02\u001b[1mtokenAbcdef123456»`,
		"«Zq02\x1b(Btoken\x1b]8;;http://h\x1b\\Abcdef\x1b]8;;\a123456»", "\x1b]8;;http://h/?p=«Tr0ub4%26dor%24x9»\alink",

		`DB_PASSWORD=«S3cr3t!»`, `declare -x SMTP_PASSWORD="«correcthorse»"`, `DB_PW=«S3cr3t\!»`, `API_KEY_2=«ab»;`, `Pwd=«postgres»;`,
		`{"password": "«S3cr3t!»"}`, `{'password': '«correcthorse»'}`, `{ password: '«postgres»' }`, `{:token=>"«postgres»"}`,
		`{\"clientSecret\":\"«postgres»\"}`, `[(b'DB_PASS', b'«postgres»')]`, `env["PGPASSWORD"] = «postgres»`, `--password «postgres» -U postgres`,
		`<password>«postgres»</password>`, `password%3D«S3cr3t%21»`, "password: \x1b[32m'«postgres»'\x1b[39m",

		`POSTGRES_USER=postgres`, `password authentication failed for user "postgres"`, `bad password, postgres exits`, `No token. postgres exits`,
		`PASS postgres/app.test.js`, `primary key: postgres_id`, `duplicate key (postgres) violates`, `auth postgres logged in`,
		`PASSWORD_FILE=postgres`, `token=about`, `AUTH=true`, `["password": "", "postgres"]`, "password:\npostgres", `50% \q &x; \u12 correcthorse`,
	}
}

func TestMaskerSeesThroughEscapesAndKnowsKeys(t *testing.T) {
	m, printed := printedSecrets()
	for _, marked := range printed {
		text, want := unmark(marked)
		if got := m.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
		for pause := range len(text) {
			if got := maskWithPause(m, []byte(text), pause); got != want && strings.Contains(marked, "«") {
				t.Errorf("a pause after %q gave %q", text[:pause], got)
			}
		}
	}
}

func maskWithPause(m *Masker, text []byte, pause int) string {
	held, _ := m.Undecided(text[:pause])
	return string(m.MaskPart(text[:pause], 0, pause-held, Redacted)) + string(m.MaskPart(text, pause-held, len(text), Redacted))
}

func TestAColourWithinASecretOutlastsIt(t *testing.T) {
	m, _ := printedSecrets()
	for text, want := range map[string]string{
		"Zq02\x1b[01;31m\x1b[Ktoken\x1b[m\x1b[KAbcdef123456 x": "[redacted]\x1b[01;31m\x1b[K\x1b[m\x1b[K x",
		"\x1b[1mZq02\x1b[m\x0ftokenAbcdef123456":               "\x1b[1m[redacted]\x1b[m\x0f",
		"Gr\\\x1b[1mu00\x1b[mfc\\u00dfe2024xyz":                "[redacted]\x1b[1m\x1b[m",
	} {
		for pause := range len(text) {
			if got := maskWithPause(m, []byte(text), pause); got != want {
				t.Errorf("a pause after %q gave %q", text[:pause], got)
			}
		}
	}
}

func TestMaskerFindsASecretOfAnyLengthAtAnyOffset(t *testing.T) {
	for _, length := range []int{shortSecret, 9, 13, maxPattern, maxPattern + 1, 5 * maxPattern} {
		var secret string
		for len(secret) < length {
			secret += "7" + rand.Text()
		}
		m := NewMasker([]string{secret[:length]})
		for offset := range 2 {
			padding := strings.Repeat(" ", offset)
			if got := m.Mask(padding + secret[:length]); got != padding+Redacted || m.Reach() > 16<<10 {
				t.Errorf("%d bytes at %d gave %.40q, with a reach of %d", length, offset, got, m.Reach())
			}
		}
	}
}

func TestAStreamMayPauseAnywhere(t *testing.T) {
	m := NewMasker([]string{"s3cr3t-values", "dev", privateKey})
	text := []byte("a s3cr3t-values, x://u:dev@h and\n" + privateKey + "done")
	for pause := range len(text) {
		if got := maskWithPause(m, text, pause); got != m.Mask(string(text)) {
			t.Errorf("a pause after %q gave %q", text[:pause], got)
		}
	}
	for text, want := range map[string]string{"Password:": "0 false", "yes": "1 false", "a s3cr": "4 true", "u:de": "2 true", "s3cr3t-values": "0 false"} {
		if got := fmt.Sprint(m.Undecided([]byte(text))); got != want {
			t.Errorf("Undecided(%q) = %s, want %s", text, got, want)
		}
	}
}

func FuzzMasker(f *testing.F) {
	m, printed := printedSecrets()
	for _, text := range printed {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := maskWithPause(m, []byte(text+"Tr0ub4&dor$x9"), len(text))
		if strings.Contains(got, "Tr0ub4&dor$x9") || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Fatalf("%q is masked as %q", text, got)
		}
	})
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
