package live

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"kranz/translate/config"
	"kranz/units/assess"
	"kranz/units/record"
)

// fill gives every exported field a value of its own, down to a depth that ends recursive types.
func fill(v reflect.Value, depth int, count *int) {
	*count++
	switch {
	case depth == 0:
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(int64(*count), 1).UTC()))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"a":[1]}`))
	case v.CanInt():
		v.SetInt(int64(*count%100 + 1))
	case v.CanUint():
		v.SetUint(uint64(*count%100 + 1))
	case v.CanFloat():
		v.SetFloat(float64(*count) / 3)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(time.Duration(*count).String() + " <é\x00\"\\😀\u2028")
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), depth-1, count)
	case v.Kind() == reflect.Slice && depth == 1:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), depth-1, count)
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range min(2, depth-1) {
			key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(key, 1, count)
			fill(value, depth-1, count)
			v.SetMapIndex(key, value)
		}
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value, depth-1, count)
			}
		}
	}
}

func TestEveryFileIsReadAsTheStandardLibraryReadsIt(t *testing.T) {
	DecodeQuickly()
	for _, value := range []any{
		&Config{}, &Spec{}, &Info{}, &Operation{}, &Container{}, &Health{}, &Look{}, &Notified{}, &MonitorStatus{}, &Client{},
		&record.Record{}, &record.Change{}, &assess.Evidence{},
	} {
		kind := reflect.TypeOf(value).Elem()
		for depth := range 14 {
			fill(reflect.ValueOf(value).Elem(), depth, new(0))
			path := filepath.Join(t.TempDir(), "file")
			data, err := json.Marshal(value)
			want, got := reflect.New(kind).Interface(), reflect.New(kind).Interface()
			if err := cmp.Or(err, json.Unmarshal(data, want), writeJSON(path, value), readJSON(path, got)); err != nil {
				t.Fatalf("%s: %v", kind, err)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s is read differently at depth %d", kind, depth)
			}
		}
	}
}

func TestAStartCommandKeepsItsContextWhenStored(t *testing.T) {
	own, other := config.Context{Dir: "/shop", Shell: "bash"}, config.Context{Dir: "/shop/api", Shell: "sh"}
	want := &config.Project{Services: []config.Service{
		{Name: "same", Context: own, Lifecycle: config.Lifecycle{Start: &config.Command{Context: own, Script: "a"}}},
		{Name: "other", Context: own, Lifecycle: config.Lifecycle{Start: &config.Command{Context: other, Script: "b"}}},
		{Name: "none", Context: own},
	}}
	rt := &Runtime{Dir: t.TempDir()}
	if err := writeJSON(rt.Path("config.json"), Config{Project: want}.stored()); err != nil {
		t.Fatal(err)
	}
	got, err := rt.Config()
	if err != nil || !reflect.DeepEqual(got.Project, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
