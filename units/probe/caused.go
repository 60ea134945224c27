package probe

import (
	"os/user"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/lazy"
	"kranz/units/output/diagnose"
)

// CausedErrors recognises the errors that a service's own probes make it print.
type CausedErrors struct {
	paths []string
	// postgresUsers are those as whom pg_isready asks.
	postgresUsers []string
}

var userOption = lazy.Regexp{Pattern: `\s(?:-U ?|--username[ =])["']?([^\s"']+)`}

// CausedErrorsOf returns nil for a service whose probes cause no errors.
func CausedErrorsOf(s *config.Service) *CausedErrors {
	r := &CausedErrors{paths: Paths(s.Readiness, s.Liveness)}
	for _, p := range []*config.Probe{s.Readiness, s.Liveness} {
		if p == nil || !strings.Contains(p.Command, "pg_isready") {
			continue
		}
		if named := userOption.Get().FindStringSubmatch(p.Command); named != nil {
			r.postgresUsers = append(r.postgresUsers, named[1])
		} else if account, err := user.Current(); err == nil {
			r.postgresUsers = append(r.postgresUsers, account.Username)
		}
	}
	if len(r.paths)+len(r.postgresUsers) == 0 {
		return nil
	}
	return r
}

// Has reports whether an error, known by its first line, is one of them. Once the
// service is past its boot, only a 503 says "not ready"; any other error is somebody's real one.
func (r *CausedErrors) Has(line string, booting func() bool) bool {
	if r == nil {
		return false
	}
	// pg_isready passes although its user, or the database of that name, does not exist.
	if slices.ContainsFunc(r.postgresUsers, func(name string) bool { return isUnknownToPostgres(line, name) }) {
		return true
	}
	// Django logs the reason besides the access line.
	if path, explained := strings.CutPrefix(line, "Service Unavailable: "); explained {
		return slices.Contains(r.paths, path)
	}
	return IsAccessLine(line, r.paths) && (strings.Contains(line, userAgent) || says503(line) || booting())
}

func says503(line string) bool {
	access, _ := diagnose.ParseAccess(line)
	return access.Status == 503
}

func isUnknownToPostgres(line, name string) bool {
	_, message, _ := strings.Cut(line, "FATAL:  ")
	return message == `role "`+name+`" does not exist` || message == `database "`+name+`" does not exist`
}
