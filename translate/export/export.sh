# What the units beside this file need and systemd lacks. Each argument list
# is a chain of verbs that ends in a command. It sets no variable before a
# command, which would see the change if its environment had that name.

# run COMMAND...: gives the command pipes for its output, since a write to
# /dev/stderr fails on the journal's socket.
run() {
	exec > >(outlast cat) 2>&1
	wait $!
	become "$@"
}

# serve COMMAND...: run, with an input that stays open and silent.
serve() {
	exec 0<> <(:)
	wait $!
	run "$@"
}

# announce PATTERN VERB...: goes on, and tells systemd of the first line that matches.
announce() {
	exec > >(outlast match "$1")
	wait $!
	unset NOTIFY_SOCKET
	"${@:2}"
}

match() {
	while IFS= read -r line; do
		printf '%s\n' "$line"
		if [[ $line =~ $1 ]]; then
			systemd-notify --ready
			exec cat
		fi
	done
	printf %s "$line"
}

# outlast FILTER...: starts a filter that is no child of the service, and that
# ends with its input and not with the signal that stops the service.
outlast() {
	trap '' HUP INT QUIT TERM USR1 USR2
	PATH=/usr/bin:/bin:/run/current-system/sw/bin:$PATH
	"$@" <&0 &
}

# within DIRECTORY ENVIRONMENT_FILE VERB...: goes on in another context than the unit's.
within() {
	cd -- "$1" || exit
	set -a
	source "$2"
	set +a
	"${@:3}"
}

# stop COMMAND...: runs in place of a signal, and waits for the service to end.
stop() {
	[[ $MAINPID ]] || exit 0
	(run "$@") || exit
	while alive; do command -p sleep 0.05; done
}

# grace [SIGNAL]: signals the unit's other processes once, and waits for them. systemd
# would signal them again as soon as the main one is gone, and with them what a trap
# starts in order to clean up. A signal to this script says that the timeout has passed.
grace() {
	root=/sys/fs/cgroup
	[[ -e $root/cgroup.procs ]] || root+=/unified
	own=$(</proc/self/cgroup)
	procs=$root${own##*0::}/cgroup.procs
	trap 'kill -KILL "${pids[@]}"' TERM "$@"
	mapfile -t pids <"$procs"
	for pid in "${pids[@]}"; do
		[[ $1 && $pid != "$$" ]] && kill "-$1" "$pid" 2>/dev/null && kill -CONT "$pid" 2>/dev/null
	done
	while mapfile -t pids <"$procs" && ((${#pids[@]} > 1)); do
		command -p sleep 0.05
	done
}

# await DELAY TIMEOUT VERB...: repeats a probe until it passes or the service ends.
await() {
	command -p sleep "$1"
	until command -p timeout -s KILL "$2" "$BASH" "$0" "${@:3}" &>/dev/null; do
		alive || exit
		command -p sleep 0.1
	done
}

# A detached service has no main process to lose.
alive() { [[ -z $MAINPID ]] || kill -0 "$MAINPID" 2>/dev/null; }

# become COMMAND...: becomes the command. Where PATH has no bash, this one serves.
become() {
	type -P bash >/dev/null || hash -p "$BASH" bash
	exec "$@"
}

# tcp PORT...
tcp() {
	for port; do
		if : <>"/dev/tcp/127.0.0.1/$port" || : <>"/dev/tcp/::1/$port"; then return; fi
	done
	return 1
}

# http HOST PORT STATUS_GLOB REQUEST
http() {
	exec 3<>"/dev/tcp/$1/$2" || return
	printf %s "$4" >&3
	read -r _ status _ <&3 && [[ ${status%$'\r'} == $3 ]]
}

"$@"
