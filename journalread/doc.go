// Package journalread defines the journal entries that hold a run's output,
// writes them over journald's native protocol, and reads them back through
// journalctl. It knows nothing of units, files or configuration.
//
// # Entries
//
// An entry holds consecutive lines from one source of one run:
//
//	MESSAGE            the lines, byte for byte, joined by newlines
//	PRIORITY           7, a rate-limit bucket that other programs seldom use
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
//	KRANZ_PREVIOUS     when the line before it was sent, in Unix microseconds
//	KRANZ_MARK         split, lost or end; see [Mark]
//
// The end entry has no MESSAGE, so journalctl does not show it, and carries the
// number that the next line would get.
//
// # Packing
//
// journald drops what exceeds 10,000 entries in 30 seconds, counted over all of
// a user's units. Senders therefore share a budget of 200 entries a second with
// a burst of 3,000. While it lasts each line gets an entry; when it runs low, up
// to 64 KiB of lines share one. Readers see no difference.
//
// # Repeats and gaps
//
// A sender that cannot tell whether a batch arrived sends it again under the
// same numbers, and readers drop the repeat. Numbers that never arrived become
// one [Line] with Lost set. KRANZ_PREVIOUS tells a reader that starts in the
// middle of a run whether the line before its first is missing or merely older
// than it asked for. So a read from a cursor passes over a loss from before that
// cursor, unless the run was among the last few to write. Lines missing at the
// very end of what is stored show only once a later entry of their run arrives.
package journalread
