// Package schema is the grammar of kranz.yaml as data: every key with its
// shape, bounds and default. The loader checks files against it and the JSON
// Schema is rendered from it, so the two cannot drift apart. Rules that tie
// one key to another are the loader's.
package schema

import (
	"math"
	"strings"

	"kranz/units/lists"
)

// Scalar is the type of a single value.
type Scalar int

// The scalar types. The zero value is for a field that is only a list or a map.
const (
	Text Scalar = iota + 1
	Integer
	Boolean
	Duration
	// Anything also takes lists and maps, unchecked.
	Anything
)

// Field describes a value. It may be a scalar if Scalar is set, a list if
// Items is, and a map if Keys or Values is.
type Field struct {
	Name, Doc string
	Scalar    Scalar
	Items     *Field
	// Keys are the keys that a map may have.
	Keys []*Field
	// Values describes the values of a map whose keys the user names.
	Values *Field

	// Default is as it would be written in the file.
	Default string
	// Enum is every value of a Text, or the words that an Integer takes too.
	Enum []string
	// Pattern matches the text that it takes beside Enum.
	Pattern  string
	Min, Max int64

	// shared names the definition that the JSON Schema refers to.
	shared string
	// extensible maps ignore keys that start with "x-".
	extensible bool
}

// Key returns the field for a key of this map, or nil if it has no such key.
func (f *Field) Key(name string) *Field {
	for _, key := range f.Keys {
		if key.Name == name {
			return key
		}
	}
	if f.extensible && strings.HasPrefix(name, "x-") {
		return &Field{Name: name, Scalar: Anything}
	}
	return f.Values
}

// KeyNames returns the names of Keys.
func (f *Field) KeyNames() []string {
	return lists.Map(f.Keys, func(key *Field) string { return key.Name })
}

const unbounded = math.MaxInt32

func text(name, doc string) *Field    { return &Field{Name: name, Doc: doc, Scalar: Text} }
func boolean(name, doc string) *Field { return &Field{Name: name, Doc: doc, Scalar: Boolean} }

func duration(name, fallback, doc string) *Field {
	return &Field{Name: name, Doc: doc, Scalar: Duration, Default: fallback}
}

func integer(name string, low, high int64, doc string) *Field {
	return &Field{Name: name, Doc: doc, Scalar: Integer, Min: low, Max: high}
}

func enum(name, doc string, values ...string) *Field {
	return &Field{Name: name, Doc: doc, Scalar: Text, Enum: values}
}

func list(name, doc string, items *Field) *Field { return &Field{Name: name, Doc: doc, Items: items} }
func texts(name, doc string) *Field              { return list(name, doc, text("", "")) }

// words is a list of texts that may be written as one.
func words(name, doc string) *Field {
	return &Field{Name: name, Doc: doc, Scalar: Text, Items: text("", "")}
}

func object(name, doc string, keys ...*Field) *Field { return &Field{Name: name, Doc: doc, Keys: keys} }
func mapOf(name, doc string, values *Field) *Field {
	return &Field{Name: name, Doc: doc, Values: values}
}

func (f *Field) or(fallback string) *Field {
	f.Default = fallback
	return f
}

func (f *Field) sharedAs(name string) *Field {
	f.shared = name
	return f
}
