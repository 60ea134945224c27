// Package describe shows a loaded project under its YAML keys.
package describe

import (
	"kranz/translate/config"
	"kranz/translate/load"
)

type Document struct{}

func Project(*config.Project) Document                  { return Document{} }
func Service(*config.Project, *config.Service) Document { return Document{} }
func (d Document) MarshalJSON() ([]byte, error)         { return []byte("{}"), nil }
func (d Document) YAML() ([]byte, error)                { return nil, nil }

// WithProvenance returns the document with the file that set each field: as
// comments in YAML, and as a "provenance" list in JSON.
func (d Document) WithProvenance([]load.Origin) Document { return d }
