package main

import "testing"

func TestADiamondIsUnfoldedOnce(t *testing.T) {
	nodes := []graphNode{{"db", nil}, {"a", []string{"db"}}, {"b", []string{"db"}}, {"web", []string{"a", "b"}}, {"e2e", []string{"web"}}}
	want := `db
├─ a
│  └─ web
│     └─ e2e
└─ b
   └─ web (see above)
`
	if got := printed(t, func(out *stream) { printGraph(out, nodes) }); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestDotQuotesNames(t *testing.T) {
	want := "digraph kranz {\n  \"a\\\"b\";\n  \"db\" -> \"a\\\"b\";\n}\n"
	if got := printed(t, func(out *stream) { printDot(out, []graphNode{{`a"b`, []string{"db"}}}) }); got != want {
		t.Errorf("got\n%s", got)
	}
}
