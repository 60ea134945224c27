package plan

import (
	"slices"
)

// Chain follows failed and awaited dependencies from a service to where the trouble is.
func (snap *Snapshot) Chain(s *Service) []*Service {
	var chain []*Service
	for s != nil && !slices.Contains(chain, s) {
		chain = append(chain, s)
		switch r := s.Record; {
		case r.Pending():
			s = snap.byName[r.Request.Waiting]
		case r.Cause() != nil:
			s = snap.byName[r.Cause().Dependency]
		}
	}
	return chain
}
