package main

import (
	"io"
	"testing"

	"kranz/units"
	"kranz/units/fault"
)

type sampleRow struct {
	Name      string `column:"NAME"`
	DependsOn list   `column:"DEPENDS ON"`
	Note      string `column:"NOTE?"`
	FullID    int
}

func TestTables(t *testing.T) {
	rows := []sampleRow{{Name: "日本", DependsOn: list{"a", "b"}, FullID: 1}, {Name: "e\x1b[2Jvil", FullID: 22}}
	for format, want := range map[string]string{
		"":                                "NAME  DEPENDS ON\n日本  a,b\nevil  -\n",
		`{{.Name}}\t{{.DependsOn}}`:       "日本\ta,b\nevil\t\n",
		`{{join .DependsOn "+"}}`:         "a+b\n\n",
		`{{json (split .DependsOn ",")}}`: "[\"a\",\"b\"]\n[\"\"]\n",
		`table {{.FullID}}\t{{upper .DependsOn}}`: "FULL ID  DEPENDS ON\n1        A,B\n22\n",
	} {
		got := printed(t, func(out *stream) {
			if err := showRows(&app{out: out, format: format}, nil, rows, ""); err != nil {
				t.Fatal(err)
			}
		})
		if got != want {
			t.Errorf("--format %q gives\n%q, want\n%q", format, got, want)
		}
	}
}

func TestAnOptionalColumnComesWithItsFirstValue(t *testing.T) {
	got := printed(t, func(out *stream) { printRows(out, []sampleRow{{Name: "a"}, {Name: "b", Note: "two\nlines"}}) })
	if want := "NAME  DEPENDS ON  NOTE\na     -           -\nb     -           two lines\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAnUnknownFieldListsTheKnownOnes(t *testing.T) {
	err := printTemplate(newStream(io.Discard), "{{.Nope}}", []sampleRow{{}})
	if !units.HasCode(err, fault.InvalidArguments) || units.Explain(err).Hint.String() != "The fields are .Name, .DependsOn, .Note, .FullID." {
		t.Errorf("got %#v", err)
	}
}
