package edit_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kranz/translate/config"
	"kranz/translate/edit"
)

func TestMain(m *testing.M) {
	// Set before parsing, so that the command line still wins.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func hostileText() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"a", "é", "😀", " ", "\n", "\n\n", "\r", "\t", "\x00", "\x1b", "\x7f", "\u0085", "\u2028", "\uFEFF",
		"#", " #", ": ", ":", "- ", "? ", ",", "'", `"`, `\`, "{", "}", "[", "]", "&a", "*a", "!", "|", ">", "%", "@", "<<", "---", "...",
		"$", "${A}", "${A:-", "null", "~", "true", "no", "0755", "1e3", "2001-01-01", strings.Repeat("long ", 30),
	})
	return rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOfN(pieces, 0, 6), func(all []string) string { return strings.Join(all, "") }))
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // a string always encodes
	return string(data)
}

// object draws a JSON object. No key can hold a secret, which Get would mask.
func object(t *rapid.T, depth int) string {
	key := rapid.OneOf(rapid.SampledFrom([]string{"command", "dir", "tags"}), hostileText())
	var entries []string
	for _, name := range rapid.SliceOfNDistinct(key, 0, 4, rapid.ID).Draw(t, "keys") {
		entries = append(entries, quoted(name)+":"+value(t, depth))
	}
	return "{" + strings.Join(entries, ",") + "}"
}

func value(t *rapid.T, depth int) string {
	switch kind := rapid.IntRange(0, 4).Draw(t, "kind"); {
	case kind == 4 && depth < 2:
		return object(t, depth+1)
	case kind == 3 && depth < 2:
		return "[" + value(t, depth+1) + "," + value(t, depth+1) + "]"
	case kind == 2:
		return rapid.SampledFrom([]string{"null", "true", "0", "-1.5", "[]"}).Draw(t, "literal")
	}
	return quoted(hostileText().Draw(t, "text"))
}

// file draws a file as somebody might keep it.
func file(t *rapid.T) []byte {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "part") }
	gap := func() string { return pick("", "\n", "# note\n", "\t# note\n\n", "\t\t# deep\n", "  \n") }
	services := "services:" + pick("", " # mine") + "\n" + gap()
	for _, name := range []string{"one", "'två'"}[:rapid.IntRange(0, 2).Draw(t, "services")] {
		services += "\t" + name + pick(
			":\n\t\tcommand: x # why\n", ": {command: \"a, }\"}\n", ": *base\n", ":\n\t\t<<: *base\n\t\ttags:\n\t\t- a\n",
			":\n\t\tcommand: |\n\t\t\tx\n\t\t\t# y\n", ":\n\t\tcommand: >+\n\t\t\tx\n\n", ":\n\t\tports: [${P}]\n") + gap()
	}
	content := pick("", "---\n", "# top\n") + "project: p\nx-base: &base\n\tcommand: y\n" + gap() +
		pick(services, services, services, "", "services: {}\n", "services: {\n\tone: {command: x}, # why\n}\n") + pick("", "ui: {}\n", "...\n")
	content = strings.NewReplacer("\t", pick(" ", "  ", "    "), "\n", pick("\n", "\r\n", "\r")).Replace(content)
	return []byte(pick("", "\uFEFF") + strings.TrimRight(content, pick("", "\r\n")))
}

func decoded(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // what is not JSON stays nil, and so differs
	return value
}

func TestWhatIsWrittenReadsBackAndDeleteRestoresTheFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := file(t)
		name := "n" + hostileText().Draw(t, "name")
		data := before
		for _, write := range []func(string, []byte, string, []byte) ([]byte, error){edit.Create, edit.Update} {
			definition := []byte(object(t, 0))
			after, err := write(path, data, name, definition)
			if err != nil {
				t.Fatalf("writing %s into %q: %v", definition, data, err)
			}
			if got, err := edit.Get(path, after, name); err != nil || !reflect.DeepEqual(decoded(got), decoded(definition)) {
				t.Fatalf("wrote %s, read %s, %v", definition, got, err)
			}
			if restored, err := edit.Delete(path, after, name); err != nil || !bytes.Equal(restored, before) {
				t.Fatalf("before   %q\nedited   %q\nrestored %q, %v", before, after, restored, err)
			}
			data = after
		}
	})
}

func TestAnyHandwrittenServiceTakesAnyDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, definition := file(t), []byte(object(t, 0))
		after, err := edit.Update(path, before, "one", definition)
		if errors.Is(err, edit.ErrNotFound) {
			return
		}
		if got, _ := edit.Get(path, after, "one"); err != nil || !reflect.DeepEqual(decoded(got), decoded(definition)) {
			t.Fatalf("writing %s into %q gave %q, %v", definition, before, after, err)
		}
	})
}

func FuzzEdit(f *testing.F) {
	f.Add([]byte(stored), "a", []byte(shown))
	f.Add([]byte("\uFEFFservices: {a: {b: 'c'}, # d\r\n}\r\ninclude:\r\n- path: e"), "f", []byte("g: |+\n  h\n\n"))
	f.Add([]byte("---\nproject: p\nservices:\n  ? a\n  : b: >\n      c\n...\n"), "a", []byte(`{"b":[{"c":null}]}`))
	f.Fuzz(func(t *testing.T, data []byte, name string, definition []byte) {
		succeeded := func(_ []byte, err error) bool {
			_, invalid := errors.AsType[*config.Error](err)
			if err != nil && !invalid && !errors.Is(err, edit.ErrUnsafe) && !errors.Is(err, edit.ErrExists) && !errors.Is(err, edit.ErrNotFound) {
				t.Fatalf("an error of no known kind: %v", err)
			}
			return err == nil
		}
		succeeded(edit.AddInclude(path, data, name))
		succeeded(edit.Delete(path, data, name))
		for _, write := range []func(string, []byte, string, []byte) ([]byte, error){edit.Create, edit.Update} {
			after, err := write(path, data, name, definition)
			if !succeeded(after, err) {
				continue
			}
			got, err := edit.Get(path, after, name)
			if err != nil || !json.Valid(got) {
				t.Fatalf("%q reads back as %s, %v", after, got, err)
			}
			if again, err := edit.Update(path, after, name, got); succeeded(again, err) && !bytes.Equal(again, after) {
				t.Fatalf("writing back what was read turned %q into %q", after, again)
			}
		}
	})
}
