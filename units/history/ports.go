package history

import (
	"cmp"
	"path/filepath"
	"slices"
)

// Lease is an automatic port that a checkout has been given.
type Lease struct {
	Checkout string `json:"checkout"`
	// Service is the stable id, and Index the place among the service's ports.
	Service string `json:"service"`
	Index   int    `json:"index"`
	Port    int    `json:"port"`
	// Preferred is the port that was asked for when this one was chosen.
	Preferred int `json:"preferred,omitempty"`
}

func (s Store) leases() document[[]Lease] {
	return document[[]Lease]{s, filepath.Join(s.Dir, "ports.json")}
}

// Leases returns the checkout's automatic ports.
func (c Checkout) Leases() ([]Lease, error) {
	all, err := c.store.leases().read()
	return slices.DeleteFunc(all, func(l Lease) bool { return l.Checkout != c.ID }), err
}

// Lease returns a service's automatic port. If it has none, or has the port
// unfit, pick chooses one among those that no checkout has.
func (c Checkout) Lease(service string, index, unfit int, pick func(taken func(port int) bool) (int, error)) (port int, err error) {
	saveErr := c.store.leases().update(func(all *[]Lease) {
		at := slices.IndexFunc(*all, func(l Lease) bool { return l.Checkout == c.ID && l.Service == service && l.Index == index })
		if at >= 0 {
			port = (*all)[at].Port
		}
		if port != 0 && port != unfit {
			return
		}
		port, err = pick(func(port int) bool {
			return slices.ContainsFunc(*all, func(l Lease) bool { return l.Port == port })
		})
		switch {
		case err != nil:
		case at >= 0:
			(*all)[at].Port = port
		default:
			*all = append(*all, Lease{Checkout: c.ID, Service: service, Index: index, Port: port})
		}
	})
	return port, cmp.Or(err, saveErr)
}

// Prefer gives a service's port the preferred number if available says so, which is
// told of the lease that has that number, or nil. That lease is then withdrawn.
// Otherwise the service keeps a port that it did not have by preference, or has none.
func (c Checkout) Prefer(service string, index, preferred int, available func(holder *Lease) bool) error {
	return c.store.leases().update(func(all *[]Lease) {
		own := Lease{Checkout: c.ID, Service: service, Index: index}
		isOwn := func(l Lease) bool { return l.Checkout == c.ID && l.Service == service && l.Index == index }
		if at := slices.IndexFunc(*all, isOwn); at >= 0 {
			own = (*all)[at]
		}
		*all = slices.DeleteFunc(*all, isOwn)
		var holder *Lease
		if at := slices.IndexFunc(*all, func(l Lease) bool { return l.Port == preferred }); at >= 0 {
			holder = &(*all)[at]
		}
		switch {
		case preferred != 0 && (own.Port == preferred || available(holder)):
			*all = slices.DeleteFunc(*all, func(l Lease) bool { return l.Port == preferred })
			own.Port = preferred
		case own.Port == own.Preferred:
			own.Port = 0
		}
		own.Preferred = preferred
		*all = append(*all, own)
	})
}

// ReleasePorts gives up the automatic ports of the service with an id or, for "", of all.
func (c Checkout) ReleasePorts(service string) error {
	return c.store.leases().update(func(all *[]Lease) {
		*all = slices.DeleteFunc(*all, func(l Lease) bool { return l.Checkout == c.ID && (l.Service == service || service == "") })
	})
}
