package report

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/fault"
	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/record"
)

// ServiceAddress is where a service is reached on this machine.
type ServiceAddress struct {
	Service string `json:"service"`
	Port    int    `json:"port"`
	// URL is set if it is known to speak HTTP there.
	URL string `json:"url,omitempty"`
}

// String returns the URL, or else localhost:PORT.
func (a ServiceAddress) String() string { return cmp.Or(a.URL, fmt.Sprint("localhost:", a.Port)) }

// addressesOf returns where a service that is up is reached: at the ports that it declares or, with none, those that it listens on.
func addressesOf(project *config.Project, s *plan.Service) []ServiceAddress {
	ports := s.InForce.PortNumbers()
	switch demand := s.InForce.OnDemand; {
	case !s.InUse():
		return nil
	case demand != nil:
		ports = []int{demand.Port}
	case len(ports) == 0:
		ports = s.Record.DetectedPorts()
	}
	address := s.Record.URL(s.InForce)
	named := config.LocalURLs(address)
	var all []ServiceAddress
	for _, port := range ports {
		all = append(all, ServiceAddress{Service: s.Name(), Port: port})
		if len(named) > 0 && named[0].Port == port {
			all[len(all)-1].URL = project.Mask(address)
		}
	}
	return all
}

// Addresses returns those of some services.
func Addresses(services []Service) (all []ServiceAddress) {
	for _, s := range services {
		all = append(all, s.Addresses...)
	}
	return all
}

// origin returns the scheme, host and port at which a service that has an address takes requests.
func (s Service) origin() string {
	for _, a := range s.Addresses {
		if u, err := url.Parse(a.URL); err == nil && u.Host != "" {
			return u.Scheme + "://" + u.Host
		}
	}
	return "http://" + s.Addresses[0].String()
}

// Page is what a browser is sent to.
type Page struct {
	Service string `json:"service"`
	URL     string `json:"url"`
}

// FindPage returns the page of a service or, with no name, of the one that a user would mean.
func (p Reporter) FindPage(ctx context.Context, name string) (Page, error) {
	obs, err := p.ObserveRunning(ctx)
	if err != nil {
		return Page{}, err
	}
	var s Service
	if name == "" {
		s, err = obs.frontServer(obs.Services)
	} else {
		s, err = obs.describeOne(name)
	}
	if err != nil {
		return Page{}, err
	}
	switch {
	case !s.DesiredRunning && s.State.Phase != record.PhaseIdle:
		return Page{}, fault.New(fault.ServiceUnavailable, "%s is not running", s.Name).WithHint("%v starts it.", fault.Try(fault.Start, s.Name))
	case s.URL == "" && len(s.Addresses) == 0:
		return Page{}, fault.New(fault.ServiceUnavailable, "%s listens on no port", s.Name).WithHint("If it has an address all the same, give it a `url`.")
	}
	page := Page{Service: s.Name, URL: cmp.Or(s.Definition.URL, s.URL)}
	if page.URL == "" {
		page.URL = "http://" + s.Addresses[0].String()
	}
	return page, nil
}

// frontServer picks one of some services. It prefers one that speaks HTTP, and then one that no other of those needs.
func (obs *Observation) frontServer(services []*plan.Service) (Service, error) {
	servers := slices.DeleteFunc(obs.Describe(services), func(s Service) bool { return len(s.Addresses) == 0 })
	if slices.ContainsFunc(servers, func(s Service) bool { return s.URL != "" }) {
		servers = slices.DeleteFunc(servers, func(s Service) bool { return s.URL == "" })
	}
	front := lists.Filter(servers, func(s Service) bool {
		return !slices.ContainsFunc(servers, func(other Service) bool { return slices.Contains(s.Dependents, other.Name) })
	})
	names := lists.Map(front, func(s Service) string { return s.Name })
	switch len(front) {
	case 0:
		return Service{}, fault.New(fault.ServiceUnavailable, "no running service listens on a port").WithHint("%v shows what runs.", fault.Try(fault.Status))
	case 1:
		return front[0], nil
	}
	return Service{}, fault.New(fault.SelectorAmbiguous, "%s could each be opened", fault.List(names)).WithHint("Name one.").With(fault.Facts{Choices: names})
}

// Open hands the page to the user's browser.
func (page Page) Open() error { return command.OpenBrowser(page.URL) }
