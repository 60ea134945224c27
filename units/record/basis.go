package record

// Basis is what a run of a task is made from.
type Basis struct {
	// Definition is the task's config.Service.OwnDigest.
	Definition string `json:"definition"`
	// Inputs has a digest of each file, by its path from the checkout.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Stamps has the size and ctime of each when it had that digest. While they stay, it is not read again.
	Stamps map[string]string `json:"stamps,omitempty"`
	// Data has the generation of the data of each service that it depends on.
	Data map[string]string `json:"data,omitempty"`
}
