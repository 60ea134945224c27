#!/bin/sh
# The life of an embedded manager.
#
#   manager.sh boot DIR MOUNT TOP UNITS_CGROUP STARTER_CGROUP SYSTEMD_DIR MARKER
#   manager.sh journal|keep
#   manager.sh end DIR MOUNT TOP
#
# DIR is the manager's directory, MOUNT is where cgroup v2 is mounted, and TOP
# is the manager's own cgroup below that. Nothing outside DIR and TOP changes.
set -u
verb=$1 dir=${2-${XDG_RUNTIME_DIR%/run}} mount=${3-/sys/fs/cgroup} top=${4-}

# boot runs in a new mount namespace, and leaves systemd starting in it.
boot() {
	units=$5 origin=$6 systemd_dir=$7 marker=$8
	set -e
	umask 022
	echo $$ >"$mount$units/cgroup.procs"
	mount -n --make-rslave /

	# systemd --user runs only where /run/systemd/system exists, and the host
	# must not gain that: its tools would take it for booted. What the host has
	# there stays reachable, since /etc/resolv.conf may point into it.
	stage=$dir/boot/stage
	mkdir -p "$stage" /run/systemd
	mount -n -t tmpfs -o mode=755 tmpfs "$stage"
	cd "$stage"
	mkdir .host system journald@kranz.conf.d
	mount -n --rbind /run/systemd .host
	cp "$dir/boot/journald.conf" journald@kranz.conf.d
	ln -s "$dir/run/journal" journal
	ln -s "$dir" "$marker"
	set --
	for entry in .host/*; do
		if [ -e "$entry" ] && [ ! -L "${entry#*/}" ] && [ ! -e "${entry#*/}" ]; then set -- "$@" "$entry"; fi
	done
	if [ $# -gt 0 ]; then ln -s "$@" .; fi
	cd /
	mount -n --move "$stage" /run/systemd

	# journald would fall back on the host's /run/log, where nobody looks, if
	# its own directory went missing for a while.
	if [ -d /run/log ]; then mount -n -t tmpfs -o ro tmpfs /run/log; fi

	# On a hybrid host systemd would spread into the v1 hierarchies.
	if [ "$mount" != /sys/fs/cgroup ]; then mount -n --bind "$mount" /sys/fs/cgroup; fi
	mount -n --bind "$dir/boot/inside" "$dir/boot/view"

	printf '%s\n' "$top" "$units" "$origin" >"$dir/boot/cgroups"
	unset OLDPWD PWD

	# The distribution's units and generators would start its agents and
	# sockets.
	# systemd must not log to the journal: it would block on a full socket
	# just when it has to start journald.
	XDG_RUNTIME_DIR=$dir/run \
		SYSTEMD_UNIT_PATH=$dir/run/systemd/transient:$dir/run/systemd/user:$dir/boot/units \
		SYSTEMD_GENERATOR_PATH=$dir/boot/none SYSTEMD_ENVIRONMENT_GENERATOR_PATH=$dir/boot/none \
		setpriv --inh-caps=-sys_admin --ambient-caps=-sys_admin \
		"$systemd_dir/systemd" --user --log-target=console --log-level=err </dev/null &
}

# journal is a unit of the manager. Given a namespace, journald takes its
# directories from the environment, leaves the host's journal alone, and exits
# while there is nothing to write.
journal() {
	logs=$(readlink "$dir/run/logs") && (umask 077 && mkdir -p "$logs") || exit
	RUNTIME_DIRECTORY=$dir/run/journal LOGS_DIRECTORY=$logs exec "$dir/run/systemd-journald" kranz
}

# keep is a unit of the manager. It ends the manager once nothing needs it.
keep() {
	{ read -r top && read -r units && read -r origin; } <"$dir/boot/cgroups" || exit
	exec 9<"$dir/lease"
	while sleep 2; do
		if needed || ! flock -n 9; then continue; fi
		# A client may have come and gone just before we got the lock.
		if ! needed; then break; fi
		flock -u 9
	done
	# A cgroup cannot be removed from within. The parent takes no process if
	# it hands controllers down; then try where the manager was started from.
	echo $$ >"$mount${top%/*}/cgroup.procs" || echo $$ >"$mount$origin/cgroup.procs"
	end
}

needed() {
	# A manager that died, never finished booting or lost its directory is
	# beyond the reach of any client.
	if [ ! -L "$dir/run/ready" ] || [ ! "$dir/lease" -ef /proc/self/fd/9 ] || ! populated "$mount$units/init.scope"; then
		return 1
	fi
	for entry in "$dir/run/kranz/runtimes"/* "$dir/run/kranz/runtimes"/.[!.]*; do
		if [ -e "$entry" ] || [ -L "$entry" ]; then return 0; fi
	done
	for cgroup in "$mount$units"/*/; do
		case $cgroup in
		*/init.scope/ | */embedded.slice/) ;;
		*) if populated "$cgroup"; then return 0; fi ;;
		esac
	done
	return 1
}

populated() {
	read -r _ count 2>/dev/null <"$1/cgroup.events" && [ "$count" = 1 ]
}

# signal sends $1 to the processes in and below the cgroup directory $2.
signal() {
	find "$2" -name cgroup.procs -exec cat {} + 2>/dev/null | while read -r pid; do
		# A process of another PID namespace is listed as 0.
		if [ "$pid" != 0 ]; then kill "-$1" "$pid" 2>/dev/null; fi
	done
}

# The directory may have been deleted, and made again by a later manager.
ours() {
	[ "$(readlink "$dir/cgroup")" = "$top" ]
}

end() {
	if ours; then rm -f "$dir/run/ready"; fi
	case $top in
	*/kranz_*.slice) remove_cgroup "$mount$top" || return ;;
	esac
	if ours; then
		# Newer releases of systemd make this directory read-only.
		chmod -f u+w "$dir/run/systemd/inaccessible"
		rm -rf "$dir/run" "$dir/cgroup"
	fi
}

remove_cgroup() {
	# systemd goes first, or it would restart the rest. journald gets time to
	# write out what it holds and to close its files.
	for manager in "$1"/*/user@*.service; do
		signal KILL "$manager/init.scope"
		for journald in "$manager"/embedded.slice/embedded-journal.service "$manager"/embedded.slice/kranz:overflow@*; do
			signal TERM "$journald"
			tries=200
			while populated "$journald" && [ $((tries -= 1)) -gt 0 ]; do sleep 0.01; done
		done
	done
	tries=500
	while [ -d "$1" ]; do
		if [ $((tries -= 1)) -eq 0 ]; then
			echo "processes remain in $1" >&2
			return 1
		fi
		signal KILL "$1"
		find "$1" -depth -type d -exec rmdir {} + 2>/dev/null || sleep 0.01
	done
}

case $verb in
boot | journal | keep | end) "$verb" "$@" ;;
*) exit 2 ;;
esac
