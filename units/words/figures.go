package words

import (
	"fmt"
	"slices"
	"strings"

	"kranz/translate/config"
)

// Bytes gives a size in binary units: "512.0 MiB".
func Bytes(n uint64) string {
	size, prefixes := float64(n)/1024, "KMGTPE"
	for size >= 1000 {
		size, prefixes = size/1024, prefixes[1:]
	}
	return fmt.Sprintf("%.1f %ciB", size, prefixes[0])
}

// Limits lists the limits that a service has, or is "".
func Limits(l config.Limits) string {
	var limits []string
	if l.MemoryBytes > 0 {
		limits = append(limits, "memory "+Bytes(l.MemoryBytes))
	}
	if l.CPUPercent > 0 {
		limits = append(limits, fmt.Sprintf("cpu %d%%", l.CPUPercent))
	}
	if l.Tasks > 0 {
		limits = append(limits, fmt.Sprint("tasks ", l.Tasks))
	}
	return strings.Join(limits, ", ")
}

// OnDemand says at which port a service is woken and when it stops again, or is "".
func OnDemand(d *config.OnDemand) string {
	switch {
	case d == nil:
		return ""
	case d.Idle == 0:
		return fmt.Sprint("port ", d.Port)
	}
	return fmt.Sprint("port ", d.Port, ", idle ", d.Idle)
}

// Sparkline draws values in at most so many columns, from zero to their highest, or to ceiling if that is higher.
// Where several share a column it shows the highest, so that no spike is lost.
func Sparkline(values []float64, ceiling float64, columns int) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	top := slices.Max(append([]float64{ceiling}, values...))
	line := make([]rune, max(min(len(values), columns), 0))
	for i := range line {
		value := slices.Max(values[i*len(values)/len(line) : (i+1)*len(values)/len(line)])
		line[i] = bars[int(max(value, 0)/top*float64(len(bars)-1)+0.5)]
	}
	return string(line)
}

// Tree visits each root and what hangs from it, in the order of their lines. Branch is the drawing to the left of a node.
func Tree[N any](roots []N, visit func(branch string, node N) (children []N)) {
	var walk func(node N, branch, indent string)
	walk = func(node N, branch, indent string) {
		children := visit(branch, node)
		for i, child := range children {
			if i < len(children)-1 {
				walk(child, indent+"├─ ", indent+"│  ")
			} else {
				walk(child, indent+"└─ ", indent+"   ")
			}
		}
	}
	for _, root := range roots {
		walk(root, "", "")
	}
}
