# Usage: hook STEP RUNTIME_DIR KEY
#
# systemd runs this as a run ends. It writes down what systemd says, for the next
# kranz process that looks, and hands kranz a stop that systemd would botch. It
# is a script of builtins, because a shell starts in a tenth of kranz's time.
umask 077
step=$1 dir=$2 key=$3
ending=$dir/targets/$key/ending
session=$dir/targets/$key/session
cgroup=

find_cgroup() {
	[ -z "$cgroup" ] || return 0
	while read -r line; do
		case $line in 0::*) path=${line#0::} ;; esac
	done </proc/self/cgroup
	cgroup=/sys/fs/cgroup$path
	[ -e /sys/fs/cgroup/cgroup.procs ] || cgroup=/sys/fs/cgroup/unified$path
}

# has_others tells whether the unit has a process beside its main one and this.
has_others() {
	find_cgroup
	while read -r pid; do
		[ "$pid" = $$ ] || [ "$pid" = "$MAINPID" ] || return 0
	done <"$cgroup/cgroup.procs"
	return 1
}

# may_have_scope tells whether the run, whose main process is $1, may have moved to a scope, as a snap
# does. Such a scope is no older than the run, and its first process has the run's session.
may_have_scope() {
	find_cgroup
	manager=${cgroup%/kranz.slice/*}
	for scope in "$manager"/*.scope "$manager"/*/*.scope; do
		[ "$scope" != "$manager/init.scope" ] && [ -d "$scope" ] && ! [ "$session" -nt "$scope" ] || continue
		# If that process has just ended, or has the number in another field, kranz finds out the truth.
		{ read -r pid <"$scope/cgroup.procs" && read -r stat <"/proc/$pid/stat"; } 2>/dev/null || return 0
		case $stat in *" $1 "*) return 0 ;; esac
	done
	return 1
}

# may_have_strays tells whether the main process, which has ended, may have left others in its
# process group or in a scope. A stop that saw the last one end removes the file.
may_have_strays() {
	[ -e "$session" ] && read -r leader <"$session" && { kill -0 "-$leader" || may_have_scope "$leader"; }
}

case $step in
stop | shutdown | abort)
	# ExecStop also runs after the main process has ended by itself, and then has no MAINPID.
	if [ -n "$MAINPID" ]; then
		echo stop >>"$ending"
	else
		# systemd forgets a unit that succeeded, so this is all there is if the last hook is killed.
		echo "ended $SERVICE_RESULT $EXIT_CODE $EXIT_STATUS" >>"$ending"
		if [ "$step" != abort ] && has_others; then
			echo leftovers >>"$ending"
		fi
	fi
	;;
exit)
	# The kernel's victim may be a child, whose parent then fails in its own way.
	find_cgroup
	[ -r "$cgroup/memory.events" ] && while read -r event count; do
		[ "$event" = oom_kill ] && [ "$count" != 0 ] || continue
		peak=0
		[ -r "$cgroup/memory.peak" ] && read -r peak <"$cgroup/memory.peak"
		echo "memory-kills $count $peak" >>"$ending"
		case $EXIT_STATUS in 0 | TERM | '') ;; *) echo oom >>"$ending" ;; esac
	done <"$cgroup/memory.events"
	if [ "$EXIT_STATUS" = KILL ] || [ -e "$dir/targets/$key/container" ] || may_have_strays; then
		"$dir/kranz" internal finish "$dir" "$key"
	fi
	echo "exit $SERVICE_RESULT $EXIT_CODE $EXIT_STATUS" >>"$ending" || echo "unrecorded $key" 1<>"$dir/inbox"
	;;
esac

echo "target $key" 1<>"$dir/inbox"

[ -n "$MAINPID" ] && case $step in
abort | shutdown) exec "$dir/kranz" internal "$step" "$dir" "$key" ;;
stop) { has_others || may_have_scope "$MAINPID"; } && exec "$dir/kranz" internal shutdown "$dir" "$key" ;; # systemd can stop a lone process
esac
exit 0
