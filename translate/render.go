package translate

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"

	"kranz/units/lists"

	"golang.org/x/sys/unix"
)

// Render returns a unit as the text of a unit file. Every string in it is
// taken literally: none becomes a specifier, a variable or a second line.
func Render(u Unit) string {
	kind := strings.TrimPrefix(path.Ext(u.Name), ".")
	own := strings.ToUpper(kind[:1]) + kind[1:]
	lines := map[string][]string{}
	for _, p := range u.Properties {
		section := sectionOf(p.Name, own)
		lines[section] = append(lines[section], settings(p.Name, p.Value.Value())...)
	}
	var sections []string
	for _, section := range []string{"Unit", own, "Install"} {
		if len(lines[section]) > 0 {
			sections = append(sections, "["+section+"]\n"+strings.Join(lines[section], "\n")+"\n")
		}
	}
	return strings.Join(sections, "\n")
}

func sectionOf(property, own string) string {
	switch property {
	case "Description", "Wants", "Requires", "BindsTo", "PartOf", "Conflicts", "Before", "After", "OnFailure",
		"CollectMode", "StopWhenUnneeded", "StartLimitIntervalUSec", "StartLimitBurst":
		return "Unit"
	case "WantedBy":
		return "Install"
	}
	return own
}

// settings returns the lines that stand for one D-Bus property.
func settings(name string, value any) []string {
	var lines []string
	add := func(key, text string) { lines = append(lines, key+"="+strings.ReplaceAll(text, "%", "%%")) }
	switch v := value.(type) {
	case string:
		if name == "StandardInputFile" {
			name, v = "StandardInput", "file:"+v
		}
		add(name, v)
	case bool:
		add(name, map[bool]string{true: "yes", false: "no"}[v])
	case int32:
		add(name, signalName(v))
	case uint32:
		if name == "UMask" {
			add(name, fmt.Sprintf("%04o", v))
		} else {
			add(name, fmt.Sprint(v))
		}
	case uint64:
		if stem, isTime := strings.CutSuffix(name, "USec"); name == "CPUQuotaPerSecUSec" {
			// This setting takes no specifiers, so its % stays single.
			return []string{fmt.Sprintf("CPUQuota=%d%%", v/uint64(time.Second.Microseconds()/100))}
		} else if isTime {
			add(stem+"Sec", timespan(v))
		} else {
			add(name, fmt.Sprint(v))
		}
	case []string:
		for _, item := range v {
			if name == "Environment" {
				item = quote(item)
			}
			add(name, item)
		}
	case []ExecCommand:
		for _, c := range v {
			add(name, c.line())
		}
	case exitStatuses:
		add(name, v.list())
	case []listen:
		for _, l := range v {
			add("Listen"+l.Type, l.Address)
		}
	case []monotonicTimer:
		for _, t := range v {
			add(t.Base, timespan(t.USec))
		}
	case []calendarTimer:
		for _, t := range v {
			add(t.Base, t.Expression)
		}
	default:
		panic(fmt.Sprintf("property %s is a %T, which has no form in a unit file", name, value))
	}
	return lines
}

func timespan(usec uint64) string {
	switch {
	case usec == Infinity:
		return "infinity"
	case usec == 0:
		return "0"
	case usec%1e6 == 0:
		return fmt.Sprintf("%ds", usec/1e6)
	case usec%1e3 == 0:
		return fmt.Sprintf("%dms", usec/1e3)
	}
	return fmt.Sprintf("%dus", usec)
}

func signalName(signal int32) string { return unix.SignalName(syscall.Signal(signal)) }

func (s exitStatuses) list() string {
	codes := lists.Map(s.Codes, func(code int32) string { return fmt.Sprint(code) })
	return strings.Join(append(codes, lists.Map(s.Signals, signalName)...), " ")
}

// variableMark begins an argument that is to be replaced by the variable which
// it names. No real argument can hold a NUL.
const variableMark = "\x00"

// Variable returns an argument that systemd replaces by a variable's value.
func Variable(name string) string { return variableMark + name }

func (c ExecCommand) line() string {
	words := make([]string, len(c.Args))
	for i, arg := range c.Args {
		if name, isVariable := strings.CutPrefix(arg, variableMark); isVariable {
			words[i] = "${" + name + "}"
		} else if i == 0 {
			words[i] = quote(arg) // systemd expands no variable in the program's path
		} else {
			words[i] = quote(strings.ReplaceAll(arg, "$", "$$"))
		}
	}
	if c.IgnoreFailure {
		words[0] = "-" + words[0]
	}
	return strings.Join(words, " ")
}

// quote makes text one word of a setting that systemd splits and unescapes.
func quote(text string) string {
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=@:,./", r)
	}) {
		return text
	}
	// Go's escapes are among systemd's, but systemd refuses \u for a noncharacter.
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if size > 1 && !strconv.IsPrint(r) {
			size = 1
		}
		quoted := strconv.Quote(text[:size])
		b.WriteString(quoted[1 : len(quoted)-1])
		text = text[size:]
	}
	return `"` + b.String() + `"`
}

// FitsSetting reports whether a path survives as the value of a setting that
// has no quoting, such as WorkingDirectory.
func FitsSetting(path string) bool {
	return IsText(path) && !strings.ContainsFunc(path, unicode.IsControl) && path == strings.TrimRight(path, `\ `)
}

// IsText reports whether systemd takes text for UTF-8.
func IsText(text string) bool {
	return utf8.ValidString(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Noncharacter_Code_Point, r) })
}
