package relay

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"kranz/contrib/harness"
	"kranz/journalread"
	"kranz/translate/config"
	"kranz/units/output/stream"
)

const (
	token      = "t0ken-9f8e7d6c5b4a"
	privateKey = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEINotARealKeyNotARealKeyNotARealKey0123456789\nAg==\n-----END PRIVATE KEY-----\n"
)

// attachWithSecrets does what a launcher does.
func (f *fixture) attachWithSecrets(r *Relay, target string) *writer {
	w := f.attach(r, target)
	env := []string{"API_TOKEN=" + token, "DATABASE_URL=postgres://postgres:postgres@db/shop", "MQ=amqp://u:x@mq", "TLS_KEY=" + privateKey}
	must(f.t, stream.AddSecrets(w.dir, stream.Secrets{Values: config.RunSecrets(env, nil, nil)}))
	return w
}

func TestSecretsNeverReachTheJournal(t *testing.T) {
	t.Parallel()
	j := startJournald(t)
	f := newFixture(t, j.Journal)
	seen := make(chan string, 1)
	f.OnLine = func(origin journalread.Origin) func(string) bool {
		if origin.Target != "api" {
			return nil
		}
		return func(text string) bool { seen <- text; return false }
	}
	r := f.start()
	w := f.attachWithSecrets(r, "api")
	long := strings.Repeat("x", journalread.MaxLine-5)
	text := "ready " + token + "\npostgres: cannot reach postgres://postgres:postgres@db/shop\n" + long + token + " end\n" + privateKey
	w.print(text)
	w.finish(r, "probe said "+token)
	w.expect("ready [redacted]", "postgres: cannot reach postgres://postgres:[redacted]@db/shop", long, "[redacted] end",
		"[redacted]", "[redacted]", "[redacted]", "[redacted]", "probe said [redacted]")
	if got := <-seen; got != "ready "+token {
		t.Errorf("the watcher saw %q", got)
	}
	stored, err := exec.Command("journalctl", "--directory", j.Dir, "--output=export", "--all").Output()
	if err != nil || strings.Contains(string(stored), token[5:]) || strings.Contains(string(stored), "NotARealKey") {
		t.Errorf("the journal holds a secret, or cannot be read: %v", err)
	}

	plain := f.attach(r, "unmasked")
	must(t, stream.AddSecrets(plain.dir, stream.Secrets{}))
	plain.print(token + " postgres://u:p@db\n")
	plain.finish(r)
	plain.expect(token + " postgres://u:p@db")
}

func TestWhatAPauseSplitsComesOutWhole(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	cases := map[string]struct {
		before, after string
		want          []string
	}{
		"secret":    {"key " + token[:9], token[9:] + " end\n", []string{"key ", "[redacted] end"}},
		"password":  {"db://u:postgres", "@db\n", []string{"db://u:", "[redacted]@db"}},
		"colon":     {"db://u:", "postgres@db\n", []string{"db://u:", "[redacted]@db"}},
		"key":       {"> " + privateKey[:93], privateKey[93:], []string{"> ", "[redacted]", "[redacted]", "[redacted]", "[redacted]"}},
		"no-secret": {"key " + token[:9], "!\n", []string{"key ", token[:9] + "!"}},
		"prompt":    {"Start", "\n", []string{"Start"}},
		"chance":    {"Start", token[1:] + "\n", []string{"Start", "[redacted]"}},
		"character": {"caf\xc3", "\xa9\n", []string{"caf", "é"}},
		"colour":    {"a\x1b[3", "1mred\n", []string{"a", "\x1b[31mred"}},
		"link":      {"a\x1b]8;;http://h\x1b", "\\b\n", []string{"a", "\x1b]8;;http://h\x1b\\b"}},
		"end":       {"caf\xc3", "", []string{"caf", "\xc3"}},
	}
	writers := map[string]*writer{}
	for name, c := range cases {
		writers[name] = f.attachWithSecrets(r, name)
		writers[name].print(c.before)
	}
	for _, w := range writers {
		w.awaitLines(1)
	}
	// The pause outlasts even the relay.
	must(t, r.Close(t.Context()))
	r = f.start()
	for name, c := range cases {
		writers[name].print(c.after)
		writers[name].finish(r)
		writers[name].expect(c.want...)
	}
}

func TestALineWithAnIncompleteEndIsWatchedBeforeItIsSent(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startJournald(t).Journal)
	seen := make(chan string, 1)
	f.OnLine = func(journalread.Origin) func(string) bool {
		return func(text string) bool { seen <- text; return false }
	}
	r := f.start()
	w := f.attachWithSecrets(r, "api")
	w.print(token[:9])
	if got := <-seen; got != token[:9] {
		t.Errorf("the watcher saw %q", got)
	}
	w.print(token[9:] + "\n")
	w.finish(r)
	w.expect("[redacted]")
}

func TestAFloodOfSecretsKeepsItsLinesAndTotals(t *testing.T) {
	t.Parallel()
	for _, spoolWorks := range []bool{true, false} {
		f := newFixture(t, startJournald(t).Journal)
		ends := make(chan stream.Totals, 1)
		f.OnEnd = func(_ journalread.Origin, totals stream.Totals) { ends <- totals }
		r := f.start()
		w := f.attachWithSecrets(r, "api")
		if !spoolWorks {
			refuseSplice(t, r, w)
		}
		// Batches end at every line of the key, and the last line grows past a datagram.
		text := strings.Repeat(privateKey+token+"\n", 5000) + strings.Repeat(":x@", 20_000) + "\n"
		w.print(text)
		w.finish(r)
		want := strings.Fields(strings.Repeat("[redacted] ", 5*5000))
		w.expect(append(want, strings.Repeat(":*@", 20_000))...)
		if totals := <-ends; totals != (stream.Totals{Lines: int64(len(want) + 1), Bytes: int64(len(text))}) {
			t.Errorf("the totals are %+v", totals)
		}
	}
}

func TestALaterCommandAddsItsOwnSecrets(t *testing.T) {
	t.Parallel()
	f := newFixture(t, startJournald(t).Journal)
	r := f.start()
	w := f.attachWithSecrets(r, "db")
	w.print("start " + token + "\n")
	w.awaitLines(1)
	must(t, stream.AddSecrets(w.dir, stream.Secrets{Values: []string{"st0p-\xff-secret"}}))
	w.print("stop st0p-\xff-secret " + token + "\n")
	entries, err := os.ReadDir(w.dir)
	must(t, err)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v", entry.Name(), err)
		}
	}
	harness.Eventually(t, "the second line", func() bool { return len(w.lines()) == 2 })
	w.finish(r)
	w.expect("start [redacted]", "stop [redacted] [redacted]")
}
