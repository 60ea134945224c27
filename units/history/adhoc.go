package history

import (
	"errors"
	"os"
	"slices"

	"kranz/translate"
	"kranz/translate/config"
)

// maxGoneAdHoc is how many services of `kranz run` that have gone keep their runs. Agents make up new names without end.
const maxGoneAdHoc = 10

// adHocService is one that the checkout has had.
type adHocService struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

// NoteAdHoc notes the ad hoc services that a project has now, and forgets the runs and ports of all but the last few that have gone.
func (c Checkout) NoteAdHoc(project *config.Project) error {
	var errs []error
	err := document[[]adHocService]{c.store, c.path("adhoc.json")}.update(func(all *[]adHocService) {
		// A name that a file has taken over is no longer ours to forget.
		*all = slices.DeleteFunc(*all, func(s adHocService) bool { return project.Service(s.Name) != nil })
		for ; len(*all) > maxGoneAdHoc; *all = (*all)[1:] {
			oldest := (*all)[0]
			errs = append(errs, c.ReleasePorts(oldest.ID), c.runs(translate.ServiceKey(oldest.Name)).forget())
		}
		for _, a := range project.AdHoc {
			*all = append(*all, adHocService{a.Name, project.Service(a.Name).ID})
		}
	})
	return errors.Join(append(errs, err)...)
}

// forget removes the entries and the counter. The mark stays, since the journal may still hold output under the numbers up to it.
func (l ledger[T]) forget() error {
	return l.locked(func(c *counter) error {
		l.mark(c.last)
		return errors.Join(os.RemoveAll(l.path+".jsonl"), os.Remove(l.path+".count"))
	})
}
