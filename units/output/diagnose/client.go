package diagnose

import "strings"

// turnsAClientAway reports whether a line that a server labels an error says only that a client asked
// for a missing page, came too early or spoke no TLS. A browser's look for a favicon does that, and so do probes.
func turnsAClientAway(line string) bool {
	// Caddy 2.6 labels the access line of any 4xx.
	if strings.HasPrefix(line, "{") {
		return strings.HasPrefix(member(line, "request"), "{") && strings.HasPrefix(member(line, "status"), "4")
	}
	// nginx, PostgreSQL and Redis.
	return containsAny(line, "(2: No such file or directory), client: ", "FATAL:  the database system is starting up", "FATAL:  the database system is not yet accepting") ||
		strings.Contains(line, " accepting a client connection: ") && containsAny(line, "wrong version number", "unexpected eof", "http request")
}
