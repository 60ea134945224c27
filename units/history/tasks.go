package history

// Basis is what a task's latest run was made from. The run's summary says whether it ended well.
type Basis struct {
	// Definition is the task's config.Service.OwnDigest.
	Definition string `json:"definition"`
	// Inputs are by path from the checkout.
	Inputs map[string]Input `json:"inputs,omitempty"`
	// Data has the generation of the data of each service that it depends on.
	Data map[string]string `json:"data,omitempty"`
}

// Input is one of a task's input files.
type Input struct {
	// Digest stands for its content.
	Digest string `json:"digest"`
	// Stamp is its size and ctime when it had that content. While they stay, it is not read again.
	Stamp string `json:"stamp,omitempty"`
}

// Basis returns that of the task with this key. Its Definition is empty if there is none.
func (c Checkout) Basis(key string) (Basis, error) { return c.basis(key).read() }

// UpdateBasis changes it.
func (c Checkout) UpdateBasis(key string, change func(*Basis)) error {
	return c.basis(key).update(change)
}

func (c Checkout) basis(key string) document[Basis] {
	return document[Basis]{c.store, c.path("tasks", key+".json")}
}
