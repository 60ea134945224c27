package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/units/lists"

	"go.yaml.in/yaml/v4"
)

// schedule returns a duration or a systemd calendar expression, and a second
// expression if cronToCalendars gives one.
func (s *section) schedule() (schedule, weekday *yaml.Node) {
	if n := child(s.source, "max_concurrent"); n != nil && n.Value == "1" {
		s.take("max_concurrent", yaml.ScalarNode)
	}
	cron := s.text("cron")
	if cron == nil {
		return s.atLeastASecond(s.text("interval")), nil
	}
	expression, zone := strings.TrimSpace(s.evaluate(cron.Value)), s.textOr("timezone", "")
	if setting, ok := strings.CutPrefix(strings.TrimPrefix(expression, "CRON_"), "TZ="); ok {
		zone, expression, _ = strings.Cut(setting, " ")
		expression = strings.TrimSpace(expression)
	}
	if interval, ok := strings.CutPrefix(expression, "@every "); ok {
		return s.atLeastASecond(s.str(cron, strings.TrimSpace(interval))), nil
	}
	first, second, err := cronToCalendars(expression)
	if err != nil {
		s.fail(cron, "", "%s does not fit a systemd timer: %v", s.name("cron"), err)
	}
	if zone == "Local" {
		zone = ""
	}
	if second != "" {
		weekday = s.str(cron, strings.TrimSpace(second+" "+zone))
	}
	return s.str(cron, strings.TrimSpace(first+" "+zone)), weekday
}

// atLeastASecond raises an interval to the shortest that a schedule may have.
func (s *section) atLeastASecond(interval *yaml.Node) *yaml.Node {
	if interval == nil {
		return nil
	}
	if every, err := time.ParseDuration(s.evaluate(interval.Value)); err == nil && 0 < every && every < time.Second {
		s.warn(interval, "", "%sthe interval is raised from %s to the minimum, 1s", s.owner, every)
		return s.str(interval, "1s")
	}
	return interval
}

// cronField is the range of one field, and the names of its values from first on.
type cronField struct {
	first, last int
	names       string
}

const weekdays = "Sun Mon Tue Wed Thu Fri Sat Sun"

// cronToCalendars translates a cron line. Given both days of the month and
// weekdays, cron fires on either and systemd only on both, so first has the days
// and second the weekdays that fall on other days.
func cronToCalendars(expression string) (first, second string, err error) {
	shorthands := map[string]string{
		"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0",
		"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
	}
	texts := strings.Fields(cmp.Or(shorthands[expression], expression))
	if len(texts) == 5 {
		texts = slices.Insert(texts, 0, "0")
	}
	fields := []cronField{{0, 59, ""}, {0, 59, ""}, {0, 23, ""}, {1, 31, ""}, {1, 12, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"}, {0, 7, weekdays}}
	if len(texts) != len(fields) {
		return "", "", errors.New("it needs five fields, or six with seconds")
	}
	const day, weekday = 3, 5
	values, parts := make([][]int, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		if values[i], err = field.values(texts[i]); err != nil {
			return "", "", err
		}
		parts[i] = field.format(values[i])
	}
	on := func(weekdays, days string) string {
		return strings.TrimPrefix(fmt.Sprintf("%s *-%s-%s %s:%s:%s", weekdays, parts[4], days, parts[2], parts[1], parts[0]), "* ")
	}
	switch {
	case isWildcard(texts[day]), isWildcard(texts[weekday]):
		return on(parts[weekday], parts[day]), "", nil
	case parts[day] == "*", parts[weekday] == "*":
		return on("*", "*"), "", nil
	}
	var otherDays []int
	for d := fields[day].first; d <= fields[day].last; d++ {
		if !slices.Contains(values[day], d) {
			otherDays = append(otherDays, d)
		}
	}
	return on("*", parts[day]), on(parts[weekday], fields[day].format(otherDays)), nil
}

// isWildcard tells a field that leaves the choice to the others from one that lists every value.
func isWildcard(text string) bool {
	return slices.ContainsFunc(strings.Split(text, ","), func(term string) bool {
		term = strings.TrimSuffix(term, "/1")
		return term == "*" || term == "?"
	})
}

// values returns, sorted, the values that a field such as "1-5,*/10" selects.
func (f cronField) values(text string) ([]int, error) {
	var values []int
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
			if value == 0 && f.names == weekdays {
				values = append(values, 7) // systemd's week ends on Sunday
			} else {
				values = append(values, value)
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values), nil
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
	return strings.Join(lists.Map(values, spell), ",")
}
