package model

import (
	"encoding/json"
	"testing"

	"kranz/translate/config"
)

func TestFormStartsFromTheDefaultsAndCanLeaveThem(t *testing.T) {
	options := []config.Option{{Value: "a"}, {Value: "b"}}
	form := NewForm(&config.Action{Run: []string{"go"}, Params: []config.Param{
		{Name: "pick", Type: config.SelectParam, Options: options, Default: json.RawMessage(`"b"`), Optional: true},
		{Name: "set", Type: config.CheckboxParam, Options: options, Default: json.RawMessage(`["a"]`), Arg: "--set="},
		{Name: "fast", Type: config.CheckboxParam, Default: json.RawMessage(`true`), Flag: "--fast"},
		{Name: "size", Type: config.NumberParam, Default: json.RawMessage(`10000000000`)},
	}})
	expect := func(want string) {
		t.Helper()
		if _, invocation, err := form.Render(); err != nil || invocation.Preview != want {
			t.Errorf("got %q, %v; want %q", invocation.Preview, err, want)
		}
	}
	expect("go b --set=a --fast 10000000000")
	for i := range form.Fields {
		form.Fields[i].Change(1)
		form.Fields[i].Text = ""
	}
	expect("go --set=b")
}
