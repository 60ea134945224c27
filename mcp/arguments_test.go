package mcp

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type sampleArguments struct {
	Name       string          `arg:"name,required"`
	Ports      []int           `arg:"ports"`
	Wait       duration        `arg:"wait"`
	Definition json.RawMessage `arg:"definition"`
}

func TestArgumentsAreTakenAsModelsSendThem(t *testing.T) {
	for text, want := range map[string]sampleArguments{
		`{"name":"a","ports":null,"wait":"","definition":null}`: {Name: "a"},
		`{"name":"a","ports":[80.0,1e3],"wait":"1m"}`:           {Name: "a", Ports: []int{80, 1000}, Wait: duration(time.Minute)},
		`{"name":"a","definition": {"z":1.0,"a":2}}`:            {Name: "a", Definition: json.RawMessage(`{"z":1.0,"a":2}`)},
	} {
		var got sampleArguments
		if err := decodeArguments("sample", json.RawMessage(text), &got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		``:                              "sample needs name",
		`{"name":null}`:                 "sample needs name",
		`[]`:                            "the arguments must be an object",
		`{"Name":"a"}`:                  `sample has no argument "Name"`,
		`{"name":1}`:                    "name must be a string, not 1",
		`{"name":"a","ports":[1.5]}`:    "ports must be an array of integers, not [1.5]",
		`{"name":"a","wait":"-1s"}`:     `wait must be a duration such as "30s" or "5m", not "-1s"`,
		`{"name":"a","definition":"x"}`: `definition must be an object, not "x"`,
	} {
		if err := decodeArguments("sample", json.RawMessage(text), new(sampleArguments)); err == nil || err.Error() != want {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
}
