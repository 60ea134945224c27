package units

import (
	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/live"
)

// gates returns what a service's launcher must wait for, and the first of that
// which is started with it.
//
// A dependency that is not started, such as a migration that has completed, waits
// for nothing. So the service takes over its gates on whatever is coming up.
func (sc *scene) gates(s *service, starting map[*service]bool) (gates []live.Gate, first string) {
	seen := map[*service]bool{s: true}
	direct := len(s.def.DependsOn)
	queue := append([]config.Dependency{}, s.def.DependsOn...)
	for i := 0; i < len(queue); i++ {
		dependency := sc.byName[queue[i].Service]
		if seen[dependency] {
			continue
		}
		seen[dependency] = true
		gate := live.Gate{Dependency: queue[i], Key: dependency.key()}
		if starting[dependency] {
			gate.Key = translate.ServiceKey(dependency.name())
			if first == "" {
				first = dependency.name()
			}
		} else {
			queue = append(queue, dependency.def.DependsOn...)
		}
		if i < direct || starting[dependency] || dependency.rec.Coming() || dependency.rec.Phase() == live.Starting {
			gates = append(gates, gate)
		}
	}
	return gates, first
}
