# shellcheck shell=bash disable=SC2154,SC2016
# The two service templates. run-cases provides the helpers and $output.

# Each of these defines `control` (systemctl), `client` (devs-sandbox), $policies and $project.
use_user_unit() {
  control() { as_user systemctl --user "$@"; }
  client() { as_user devs-sandbox "$@"; }
  policies=/home/ordinary/.config/devs-sandbox/sessions
  project=/home/ordinary/project
  files="[files]"$'\n'"project = \"$project\""
}

use_system_unit() {
  control() { systemctl "$@"; }
  client() { (cd / && sudo -u devs-sandbox devs-sandbox "$@"); }
  policies=/etc/devs-sandbox/sessions
  project=/var/lib/devs-sandbox/projects/$1
  files=
}

# set_policy NAME LINE...
set_policy() { printf '%s\n' "$files" "${@:2}" >"$policies/$1.toml"; }

greeting_in() { client exec "$1" -- socat -u TCP:ok.example.com:7 -; }

journal_has() { [[ $(journalctl --quiet "$@") ]]; }

# A unit's life from start to stop. $1 is the session's name, $2 its account.
check_life_cycle() {
  local name=$1 unit=devs-sandbox@$1 supervisor id
  set_policy "$name" '[network]' 'allow = ["ok.example.com:7"]'
  control start "$unit"
  # No waiting: `start` returns when the session is ready.
  [[ $(client exec "$name" -- sh -c 'id -u; pwd; echo made >file') == "$(id -u "$2")"$'\n'$project ]]
  [[ $(<"$project/file") == made ]]
  [[ $(greeting_in "$name") == hello ]]
  # A terminal needs the devices that the unit leaves.
  [[ $(client exec "$name" -- script -qec tty /dev/null) == /dev/pts/* ]]
  supervisor=$(control show --value -p MainPID "$unit")
  id=$(client list --json | jq -er ".[] | select(.name == \"$name\" and .pid == $supervisor) | .sessionId")
  eventually journal_has "DEVS_SESSION_ID=$id" DEVS_EVENT=egress_allowed DEVS_HOST=ok.example.com DEVS_PORT=7
  [[ $(grep -cE '^(NoNewPrivs:.1|Seccomp:.2|CapEff:.0+)$' "/proc/$supervisor/status") == 3 ]]

  set_policy "$name" '[network]' 'alow = []'
  fails control reload "$unit"
  [[ $(greeting_in "$name") == hello ]]

  set_policy "$name" '[network]' 'allow = ["other.example.com"]'
  control reload "$unit"
  fails greeting_in "$name"
  eventually journal_has "DEVS_SESSION_ID=$id" DEVS_EVENT=dns_blocked DEVS_HOST=ok.example.com
  [[ $(control show --value -p MainPID "$unit") == "$supervisor" ]]

  # SIGTERM reaches the commands, and they have time to act on it.
  client exec "$name" -- sh -c 'trap "echo asked >stopped; exit" TERM; : >waiting; sleep 600 & wait' &
  eventually test -e "$project/waiting"
  control stop "$unit"
  wait
  [[ $(<"$project/stopped") == asked ]]
  exits 3 control is-active "$unit"
  [[ $output == inactive ]]
  eventually journal_has "DEVS_SESSION_ID=$id" DEVS_EVENT=session_ended
  [[ $(client list --json | jq length) == 0 ]]
  fails pgrep -u "$2" -f 'devs-sandbox|sleep 600'
}

check_limits_in_unit() {
  local name=$1 unit=devs-sandbox@$1 group
  set_policy "$name" '[limits]' 'memory = "32M"' 'cpus = 1' 'pids = 50'
  control start "$unit"
  group=/sys/fs/cgroup$(control show --value -p ControlGroup "$unit")
  [[ $(cat "$group"/devs-sandbox-*/{memory.max,cpu.max,pids.max}) == $'33554432\n100000 100000\n5'? ]]
  grep -qx "$(control show --value -p MainPID "$unit")" "$group/devs-sandbox.callers/cgroup.procs"
  exits 137 client exec "$name" -- dd if=/dev/zero of=/dev/null bs=64M count=1
  [[ $output == *memory* ]]
  # Neither the session nor the unit ends with it, and systemd leaves the limits alone.
  control daemon-reload
  control reload "$unit"
  exits 137 client exec "$name" -- dd if=/dev/zero of=/dev/null bs=64M count=1
  control stop "$unit"
  eventually no_sandbox_group_is_left
}

BothUnitsPassVerification() {
  exits 0 systemd-analyze verify --man=no devs-sandbox@checked.service
  [[ -z $output ]]
  exits 0 as_user systemd-analyze --user verify --man=no devs-sandbox@checked.service
  [[ -z $output ]]
}

UserUnitStartsReloadsLogsAndStops() {
  use_user_unit
  check_life_cycle work ordinary
}

SystemUnitStartsReloadsLogsAndStops() {
  use_system_unit shared
  check_life_cycle shared devs-sandbox
}

UserUnitHoldsItsLimits() {
  use_user_unit
  check_limits_in_unit small
}

SystemUnitHoldsItsLimits() {
  use_system_unit tight
  check_limits_in_unit tight
}

SystemUnitAllowsNestedSandboxes() {
  use_system_unit nest
  set_policy nest '[files]' 'nested = true'
  control start devs-sandbox@nest
  client exec nest -- unshare --map-root-user --mount mount -t tmpfs none /tmp
  control stop devs-sandbox@nest
}

UnitWithABadPolicyFailsToStartAndSaysWhy() {
  use_user_unit
  set_policy broken '[network]' 'alow = []'
  fails control start devs-sandbox@broken
  [[ $(control show --value -p ExecMainStatus devs-sandbox@broken) == 125 ]]
  eventually journal_has --identifier devs-sandbox --grep 'broken.toml:4.*alow'
}
