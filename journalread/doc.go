// Package journalread defines the journal entries that hold a run's output,
// writes them over journald's native protocol, and reads them back through
// journalctl. It knows nothing of units or configuration.
//
// # Entries
//
// An entry holds consecutive lines from one source of one run:
//
//	MESSAGE            the lines as they were given, joined by newlines
//	PRIORITY           3 for errors, 4 for warnings, 7 for debug lines, else 6; none on the entry that ends a run
//	SYSLOG_IDENTIFIER  the name of the service or action
//	USER_UNIT          its unit, for journalctl --user-unit and systemctl status
//	KRANZ_CHECKOUT     the stable id of the checkout
//	KRANZ_RUNTIME      the name of the runtime
//	KRANZ_SERVICE      the name of the service or action
//	KRANZ_RUN          the run number
//	KRANZ_TARGET_ID    CHECKOUT/TARGET
//	KRANZ_RUN_ID       CHECKOUT/TARGET/RUN
//	KRANZ_SOURCE       stdout, stderr or kranz
//	KRANZ_SEQUENCE     the number of the first line; a run counts from 1
//	KRANZ_LEVELS       runs of d, i, w, e or E, which begins an error: "i120E1e14"
//	KRANZ_INDEX        warn and error, for each search by level that needs the entry
//	KRANZ_SEVERE       with an index: number and time of the last line before it in each
//	KRANZ_PREVIOUS     when the line before it was sent, in Unix microseconds
//	KRANZ_MARK         split, lost, end or overflow; see [Mark]
//	KRANZ_MOVES        how often the run has changed journals, if it has
//	KRANZ_MOVED        1, on the first entry after each change
//
// The end entry has no MESSAGE, so journalctl does not show it, and carries the
// number that the next line would get. The lines of an entry without KRANZ_LEVELS
// count as info.
//
// # Reading
//
// A query without a Tail reads forwards (read.go), and so does a follower (follow.go).
// Three shortcuts are kept, each because it turns the time to read a whole log,
// half a second for 30,000 entries, into a few milliseconds:
//
//   - A query with a Tail reads backwards, and stops when it has enough (tail.go).
//   - If that meets much output that was cleared or deleted, it has journalctl skip it.
//   - A search for warnings or errors reads only the entries that have some (index.go).
//
// A search for a text reads every entry, and takes apart only those that [Query.MayMatch] accepts.
//
// # Packing
//
// journald drops what exceeds 10,000 entries of a priority in 30 seconds, counted
// over all of a user's units, so senders share a budget of entries. While it lasts
// each line gets one; when it runs low, up to 64 KiB of lines share one. Readers see
// no difference.
//
// Priority 3 is for entries that hold nothing but errors. Where a sender cannot
// afford to part errors from the lines around them, all go in one entry of priority
// 6, after a copy of the errors alone. That has KRANZ_COPY_OF for KRANZ_SEQUENCE,
// and only a search for errors reads it.
//
// # Two journals
//
// A [Journal] may have an overflow journal beside the main one, and a run may go
// back and forth between them. Every read takes both, with a journalctl each, and
// merges them by time; a cursor has a place in each. A follower that gets an entry
// ahead of its run's earlier lines reads both journals up to date before it goes
// on. So each run is always in order, and different runs are but for the quarter
// of a second by which one journald may be later than the other.
//
// # Repeats and gaps
//
// A sender that cannot tell whether a batch arrived sends it again under the
// same numbers, and readers drop the repeat. Numbers that never arrived become
// one [Line] with Lost set. KRANZ_PREVIOUS tells a reader that starts in the
// middle of a run whether the line before its first is missing or merely older
// than it asked for. So a read from a cursor passes over a loss from before that
// cursor, unless the run was among the last few to write.
//
// A search for warnings or errors reads only its index, where most numbers are skipped.
// It announces a loss where KRANZ_SEVERE names a line that it has not met.
//
// A run that is missing altogether, or whose end is, leaves no gap in the numbers.
// A caller that knows the runs passes them in [Query.Runs]. The first kind is then
// announced at the time when the run started, and the second before the target's
// next run or else last. [Journal.Retained] tells the same without reading the lines.
package journalread
