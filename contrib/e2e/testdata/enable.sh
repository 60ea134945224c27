# Enables a checkout, starts a user manager afresh and lists what runs: enable.sh CHECKOUT NAME
# Root must run it in a box.
set -euo pipefail
checkout=$1 name=$2 here=$PWD

eventually() {
	for _ in {1..600}; do
		if "$@" &>/dev/null; then return; fi
		sleep 0.05
	done
	echo "gave up on: $*" >&2
	journalctl --no-pager --lines 40 >&2
	return 1
}

# The box is ours alone, so its manager can end, lose what a reboot takes, and start again.
replace_manager() {
	local cgroup=/sys/fs/cgroup/user.slice/user-0.slice/user@0.service/init.scope
	systemctl --user exit
	eventually grep -qx 'populated 0' "${cgroup%/*}/cgroup.events"
	rm -rf "${XDG_RUNTIME_DIR:?}"/*
	mkdir -p "$cgroup"
	(
		echo "$BASHPID" >"$cgroup/cgroup.procs"
		exec env -i HOME="$HOME" XDG_RUNTIME_DIR="$XDG_RUNTIME_DIR" /lib/systemd/systemd --user
	) &>/dev/null &
}

# A user's manager is shared, so a second one starts below it, with the link
# that enable made and none of the user's other units.
nest_manager() {
	local config
	config=$(systemctl --user show --value --property UnitPath | grep -o '^[^ ]*/systemd/user')
	mkdir -p nested/units/default.target.wants
	cp -P "$config/$unit" nested/units
	cp -P "$config/default.target.wants/$unit" nested/units/default.target.wants
	for target in default basic; do echo '[Unit]' >"nested/units/$target.target"; done
	systemd-run --user --quiet --collect --unit "$name-manager" --property Delegate=yes --property KillSignal=SIGKILL \
		env -i HOME="$HOME" XDG_RUNTIME_DIR="$here/nested" SYSTEMD_UNIT_PATH="$here/nested/units" /lib/systemd/systemd --user
}

nothing_is_enabled() {
	[[ -z $(systemctl --user list-unit-files --no-legend "$unit") && -z $(ls "$XDG_STATE_HOME/kranz/enabled") ]]
}

clean_up() {
	kranz -p "$name" disable
	kranz -p "$name" down
	systemctl --user stop "$name-manager" 2>/dev/null || true
	chmod -R u+rwX "$here"
}
trap clean_up EXIT

# As under `go run`, the binary is off the PATH and soon gone.
cp "$(command -v kranz)" fleeting
for _ in 1 2; do
	API_TOKEN=very-secret PATH=$here/bin:/usr/bin:/bin \
		./fleeting -C "$checkout" -f stack.yaml --override patch.yaml -p "$name" enable api
done
rm fleeting
kranz ps --all --json
if grep -r very-secret "$XDG_STATE_HOME"; then exit 1; fi
unit=$(basename "$XDG_STATE_HOME"/kranz/enabled/*/*.service)
[[ $(systemctl --user is-enabled "$unit") == enabled && ! -e $checkout/started ]]

if ((EUID == 0)); then replace_manager; else nest_manager; fi
eventually test -s "$checkout/started"
echo "running:" $(kranz -p "$name" status --filter state=running --format '{{.Name}}')
kranz -p "$name" runs api | grep 'api#1'

kranz -p "$name" disable
nothing_is_enabled

# A checkout that is deleted before it ever ran.
mkdir doomed
echo 'web: sleep 600' >doomed/Procfile
kranz -C doomed enable
unit=$(basename "$XDG_STATE_HOME"/kranz/enabled/*/*.service)
rm -r doomed
kranz prune
nothing_is_enabled
