package translate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"
)

// RootSlice is the parent of every runtime's slice.
const RootSlice = "kranz.slice"

// maxEscaped keeps the longest unit name, with a runtime name of 63 dashes
// beside it, under systemd's 255 bytes.
const maxEscaped = 100

// Slice names the unit that holds everything of a runtime.
func Slice(runtime string) string {
	return "kranz-" + Escape(runtime, "-") + ".slice"
}

// RuntimeOfSlice undoes Slice. It returns "" for any other unit.
func RuntimeOfSlice(unit string) string {
	name := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(unit, "kranz-"), ".slice"), `\x2d`, "-")
	if Slice(name) != unit {
		return ""
	}
	return name
}

// OrderSlice names the empty slice that a service's dependents are ordered after.
// Dashes are escaped because they nest slices: that of db-init would
// otherwise be a child of that of db, and stop with it.
func OrderSlice(runtime, service string) string {
	return "kranz-" + Escape(runtime, "-") + "-" + Escape(service, "-") + ".slice"
}

// ServiceUnit names the unit of a process service.
func ServiceUnit(runtime, service string) string {
	return "kranz-" + runtime + "@" + Escape(service, "") + ".service"
}

// MonitorUnit names a runtime's monitor. Like every unit that is not a
// service it has a colon, which no runtime name holds, so that the glob
// kranz-RUNTIME@* matches the services alone.
func MonitorUnit(runtime string) string {
	return "kranz-" + runtime + ":monitor.service"
}

// monitorOrderSlice is to the monitor what OrderSlice is to a service.
func monitorOrderSlice(runtime string) string {
	return "kranz-" + Escape(runtime, "-") + "-:monitor.slice"
}

// HelperUnit names a unit that plays a role for a service or action. Suffix is
// the unit type, such as ".service".
func HelperUnit(runtime string, role Role, subject, suffix string) string {
	return "kranz-" + runtime + ":" + string(role) + "@" + Escape(subject, "") + suffix
}

// ParseUnit returns the role and the subject of a runtime's unit: a service's name
// or an action's id. The role of a service's own unit is RoleLaunch. A subject that
// was too long for the unit's name comes back as it was cut.
func ParseUnit(runtime, unit string) (role Role, subject string, ok bool) {
	prefix, instance, ok := strings.Cut(unit, "@")
	instance = strings.TrimSuffix(instance, path.Ext(instance))
	role = RoleLaunch
	if prefix != "kranz-"+runtime {
		name, helper := strings.CutPrefix(prefix, "kranz-"+runtime+":")
		role = Role(name)
		ok = ok && helper
	}
	instance, _, _ = strings.Cut(instance, ":")
	subject, err := strconv.Unquote(`"` + instance + `"`)
	return role, subject, ok && err == nil
}

// InServiceUnit reports whether a cgroup is that of a process service, of any runtime.
func InServiceUnit(cgroup string) bool {
	for name := range strings.SplitSeq(cgroup, "/") {
		prefix, _, instanced := strings.Cut(name, "@")
		if instanced && strings.HasPrefix(prefix, "kranz-") && !strings.Contains(prefix, ":") {
			return true
		}
	}
	return false
}

// JobUnit names a unit that runs once. What a job leaves running pins its
// unit's name, so each has a serial of its own.
func JobUnit(runtime string, role Role, subject string, serial int) string {
	return HelperUnit(runtime, role, subject, ":"+strconv.Itoa(serial)+".service")
}

// Patterns returns globs that match a runtime's slice and its units, ordering slices aside.
func Patterns(runtime string) []string {
	return []string{Literal(Slice(runtime)), "kranz-" + runtime + "@*", "kranz-" + runtime + ":*"}
}

// Literal returns a glob for one unit. Whether a backslash quotes in a glob
// depends on the systemd release, so a wildcard stands in for it.
func Literal(unit string) string {
	return strings.ReplaceAll(unit, `\`, "?")
}

// Escape writes the bytes that a unit name cannot hold, and those in also, as
// \xNN. Distinct inputs give distinct results: a long one is cut and ends in
// a colon, which is otherwise escaped, and a digest.
func Escape(text, also string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		plain := c == '_' || c == '.' || c == '-' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if plain && strings.IndexByte(also, c) < 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\x%02x`, c)
		}
	}
	if b.Len() <= maxEscaped {
		return b.String()
	}
	digest := ":" + Digest(text)
	head := b.String()[:maxEscaped-len(digest)]
	if cut := strings.LastIndexByte(head, '\\'); cut >= 0 && cut > len(head)-len(`\xNN`) {
		head = head[:cut]
	}
	return head + digest
}

// Digest returns 16 hex digits that stand for text in paths and names.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// Fingerprint returns a digest of the JSON form of plain data.
func Fingerprint(values ...any) string {
	data, err := json.Marshal(values)
	if err != nil {
		panic(err) // only plain data is passed
	}
	return Digest(string(data))
}

// ServiceKey is what stands for a service's name in paths and command lines.
func ServiceKey(name string) string { return "s-" + Digest(name) }

// ActionKey is what stands for an action's id in paths and command lines.
func ActionKey(id string) string { return "a-" + Digest(id) }
