package record

import (
	"slices"
	"strings"

	"kranz/translate/config"
)

// This file says where a run is reached.

// MaxPrintedURLs bounds what a record keeps of the addresses in a run's output.
const MaxPrintedURLs = 16

func (m *machine) urlPrinted(e URLPrinted) {
	known := slices.ContainsFunc(m.Printed, func(u config.LocalURL) bool { return u.Port == e.URL.Port })
	if !known && len(m.Printed) < MaxPrintedURLs {
		m.Printed = append(slices.Clip(m.Printed), e.URL)
	}
}

// URL returns the address of a service that is known to speak HTTP, or "". It goes by the
// definition's url, then by an HTTP probe, then by what the run has printed, and sends no request.
func (r *Record) URL(s *config.Service) string {
	if s.URL != "" {
		return s.URL
	}
	for _, u := range slices.Concat(r.probedURLs(s), r.Printed) {
		// A probe may be aimed at another service, and output may name one.
		held := slices.Contains(r.Answering, u.Port)
		if !held && (slices.Contains(r.Printed, u) || !slices.Contains(s.PortNumbers(), u.Port)) {
			continue
		}
		if s.OnDemand != nil {
			u.Port = s.OnDemand.Port
		}
		return u.String()
	}
	return ""
}

func (r *Record) probedURLs(s *config.Service) (all []config.LocalURL) {
	for _, probe := range []*config.Probe{s.Readiness, s.Liveness} {
		if probe == nil || probe.Type != config.HTTPProbe {
			continue
		}
		scheme, _, _ := strings.Cut(probe.URL, ":")
		u := config.LocalURL{Scheme: strings.ToLower(scheme), Port: probe.LocalPort()}
		if named := config.LocalURLs(probe.URL); len(named) > 0 {
			u.Host = named[0].Host
		}
		index := 0
		if probe.DetectedPortIndex != nil {
			index = *probe.DetectedPortIndex
		}
		if probe.DetectedPort && index < len(r.Listening) {
			u.Port = r.Listening[index]
		}
		all = append(all, u)
	}
	return all
}
