package foreign

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// schedule returns a duration or a systemd calendar expression.
func (s *section) schedule() *yaml.Node {
	if n := child(s.source, "max_concurrent"); n != nil && n.Value == "1" {
		s.take("max_concurrent", yaml.ScalarNode)
	}
	cron := s.text("cron")
	if cron == nil {
		return s.text("interval")
	}
	expression := strings.TrimSpace(s.evaluate(cron.Value))
	if interval, ok := strings.CutPrefix(expression, "@every "); ok {
		return s.str(cron, strings.TrimSpace(interval))
	}
	calendar, err := cronToCalendar(expression)
	if err != nil {
		s.fail(cron, "", "%s does not fit a systemd timer: %v", s.name("cron"), err)
	}
	if zone := s.text("timezone"); zone != nil {
		calendar += " " + zone.Value
	}
	return s.str(cron, calendar)
}

// cronField is the range of one field, and the names of its values from first on.
type cronField struct {
	first, last int
	names       string
}

const weekdays = "Sun Mon Tue Wed Thu Fri Sat Sun"

func cronToCalendar(expression string) (string, error) {
	switch expression {
	case "@yearly", "@annually":
		expression = "0 0 1 1 *"
	case "@monthly":
		expression = "0 0 1 * *"
	case "@weekly":
		expression = "0 0 * * 0"
	case "@daily", "@midnight":
		expression = "0 0 * * *"
	case "@hourly":
		expression = "0 * * * *"
	}
	texts := strings.Fields(expression)
	if len(texts) == 5 {
		texts = slices.Insert(texts, 0, "0")
	}
	fields := []cronField{{0, 59, ""}, {0, 59, ""}, {0, 23, ""}, {1, 31, ""}, {1, 12, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"}, {0, 7, weekdays}}
	if len(texts) != len(fields) {
		return "", errors.New("it needs five fields, or six with seconds")
	}
	parts := make([]string, len(fields))
	for i, field := range fields {
		values, err := field.values(texts[i])
		if err != nil {
			return "", err
		}
		parts[i] = field.format(values)
	}
	second, minute, hour, day, month, weekday := parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]
	calendar := fmt.Sprintf("*-%s-%s %s:%s:%s", month, day, hour, minute, second)
	switch {
	case weekday == "*":
		return calendar, nil
	case day != "*":
		return "", errors.New("it sets both a day of the month and a weekday")
	}
	return weekday + " " + calendar, nil
}

// values returns, sorted, the values that a field such as "1-5,*/10" selects.
func (f cronField) values(text string) ([]int, error) {
	selected := make([]bool, f.last+1)
	for term := range strings.SplitSeq(text, ",") {
		span, stride, stepped := strings.Cut(term, "/")
		from, to, step := f.first, f.last, 1
		if f.names == weekdays {
			// 7 is Sunday again, and only when it is asked for.
			to--
		}
		if low, high, ranged := strings.Cut(span, "-"); ranged {
			from, to = f.value(low), f.value(high)
		} else if span != "*" && span != "?" {
			if from = f.value(span); !stepped {
				to = from
			}
		}
		if stepped {
			step, _ = strconv.Atoi(stride)
		}
		if from < f.first || to > f.last || from > to || step < 1 {
			return nil, fmt.Errorf("cannot read %.20q", term)
		}
		for value := from; value <= to; value += min(step, f.last+1) {
			selected[value] = true
		}
	}
	if f.names == weekdays {
		// systemd's week ends on Sunday.
		selected[0], selected[7] = false, selected[0] || selected[7]
	}
	var values []int
	for value, on := range selected {
		if on {
			values = append(values, value)
		}
	}
	return values, nil
}

// value returns the number that text stands for, or -1.
func (f cronField) value(text string) int {
	if i := slices.IndexFunc(strings.Fields(f.names), func(name string) bool { return strings.EqualFold(name, text) }); i >= 0 {
		return f.first + i
	}
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	return -1
}

func (f cronField) format(values []int) string {
	all, spell := f.last-f.first+1, func(value int) string { return fmt.Sprintf("%02d", value) }
	if f.names == weekdays {
		all, spell = 7, func(value int) string { return strings.Fields(weekdays)[value] }
	}
	switch low, high := values[0], values[len(values)-1]; {
	case len(values) == all:
		return "*"
	case len(values) > 2 && high-low+1 == len(values):
		return spell(low) + ".." + spell(high)
	}
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = spell(value)
	}
	return strings.Join(words, ",")
}
