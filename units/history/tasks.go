package history

import "kranz/units/record"

// Basis returns that of the task with this key. Its Definition is empty if there is none.
func (c Checkout) Basis(key string) (record.Basis, error) { return c.basis(key).read() }

// UpdateBasis changes it.
func (c Checkout) UpdateBasis(key string, change func(*record.Basis)) error {
	return c.basis(key).update(change)
}

func (c Checkout) basis(key string) document[record.Basis] {
	return document[record.Basis]{c.store, c.path("tasks", key+".json")}
}
