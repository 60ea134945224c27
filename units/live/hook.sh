# Usage: hook STEP RUNTIME_DIR KEY
#
# systemd runs this as a run ends. It only writes down what systemd says; the
# next kranz process to look makes sense of it. It is a script, and uses nothing
# but builtins, because a shell starts in a tenth of the time that kranz takes.
umask 077
step=$1 dir=$2 key=$3
ending=$dir/targets/$key/ending

find_cgroup() {
	while read -r line; do
		case $line in 0::*) path=${line#0::} ;; esac
	done </proc/self/cgroup
	cgroup=/sys/fs/cgroup$path
	[ -e /sys/fs/cgroup/cgroup.procs ] || cgroup=/sys/fs/cgroup/unified$path
}

has_others() {
	find_cgroup
	while read -r pid; do
		[ "$pid" = $$ ] || return 0
	done <"$cgroup/cgroup.procs"
	return 1
}

# systemd waits only for the main process, and then signals the rest a second
# time. That would cut short the shutdown of a server behind a shell or npm.
if [ "$step" = grace ]; then
	step=exit
	if [ -r "$ending" ] && read -r first <"$ending" && [ "$first" = stop ] && has_others; then
		"$dir/kranz" internal grace "$dir" "$key"
	fi
fi

case $step in
stop | abort)
	# ExecStop also runs after the main process has ended by itself, and then has no MAINPID.
	if [ -n "$MAINPID" ]; then
		echo stop >>"$ending"
	else
		# systemd forgets a unit that succeeded, so this is all there is if the last hook is killed.
		echo "ended $SERVICE_RESULT $EXIT_CODE $EXIT_STATUS" >>"$ending"
		if [ "$step" = stop ] && has_others; then
			echo leftovers >>"$ending"
		fi
	fi
	;;
exit)
	# The kernel's victim may be a child, whose parent then fails in its own way.
	case $EXIT_STATUS in 0 | TERM | '') ;; *)
		find_cgroup
		[ -r "$cgroup/memory.events" ] && while read -r event count; do
			[ "$event" = oom_kill ] && [ "$count" != 0 ] && echo oom >>"$ending"
		done <"$cgroup/memory.events"
		;;
	esac
	echo "exit $SERVICE_RESULT $EXIT_CODE $EXIT_STATUS" >>"$ending"
	;;
esac

echo "target $key" 1<>"$dir/inbox"

if [ "$step" = abort ] && [ -n "$MAINPID" ]; then
	exec "$dir/kranz" internal abort "$dir" "$key"
fi
exit 0
