# shellcheck shell=bash disable=SC2154,SC2016
# --memory, --cpus and --pids through each way to a cgroup. run-cases provides the helpers and $output.

hog=(dd if=/dev/zero of=/dev/null bs=64M count=1)
crowd='for i in $(seq 30); do sleep 600 & done'

in_system_unit() {
  systemd-run --quiet --wait --pipe --collect --uid ordinary --working-directory /home/ordinary/project "$@"
}

in_delegated_unit() { in_system_unit -p Delegate=yes "$@"; }

as_root() {
  mkdir -p /root/project
  env -C /root/project HOME=/root "$@"
}

limited_group() { find /sys/fs/cgroup -path '*/devs-sandbox-*/workload' -printf '%h\n' | grep .; }

is_throttled() { grep -qE '^nr_throttled [1-9][0-9]' "$1/cpu.stat"; }

# The arguments are a prefix for devs-sandbox. The machine has swap, which must not help the hog.
check_each_limit_bites() {
  exits 0 "$@" devs-sandbox run --memory 128M --pids 40 -- sh -c "${hog[*]} && $crowd"
  exits 137 "$@" devs-sandbox run --memory 32M -- "${hog[@]}"
  [[ $output == *--memory* ]]
  exits 2 "$@" devs-sandbox run --pids 20 -- sh -c "$crowd"
  [[ $output == *'Cannot fork'* ]]

  local group run
  eventually no_sandbox_group_is_left
  "$@" devs-sandbox run --cpus 0.1 --timeout 2m -- sh -c 'until [ -e enough ]; do :; done; rm enough' &
  run=$!
  group=$(eventually limited_group)
  eventually is_throttled "$group"
  [[ $(<"$group/cpu.max") == '10000 100000' ]]
  # Init and the command are in the group, and the supervisor is not.
  [[ $(ps -o comm= -p "$(paste -sd, "$group/workload/cgroup.procs")" | sort -u) == $'devs-sandbox-in\nsh' ]]
  touch "$("$@" pwd)/enough"
  wait "$run"
  eventually no_sandbox_group_is_left
}

LimitsBiteThroughTheUsersSystemd() {
  check_each_limit_bites as_user
}

LimitsBiteThroughADelegatedCgroup() {
  check_each_limit_bites in_delegated_unit
}

LimitsBiteForRoot() {
  check_each_limit_bites as_root
}

MemoryLimitBitesInALoginSession() {
  exits 137 runuser --login ordinary -c "cd project; devs-sandbox run --memory 32M -- ${hog[*]}"
  [[ $output == *--memory* ]]
}

# systemd would take the controllers back, so the run has to ask for a scope.
UserUnitWithoutDelegationGetsAScope() {
  exits 0 as_user systemd-run --user --quiet --wait --pipe --same-dir \
    devs-sandbox run --memory 32M -- sh -c ': >started; until [ -e seen ]; do sleep 0.2; done' &
  local run=$! group
  eventually test -e /home/ordinary/project/started
  group=$(limited_group)
  touch /home/ordinary/project/seen
  wait "$run"
  [[ $group == */user@1500.service/*/devs-sandbox-*.scope/devs-sandbox-* ]]
}

FilesInTmpCountAsMemory() {
  fails exits 0 as_user devs-sandbox run --memory 32M -- dd if=/dev/zero of=/tmp/big bs=64K count=1024
  [[ $output == *--memory* || $output == *'No space left'* ]]
}

NestedCgroupNamespaceCannotLiftTheLimit() {
  exits 137 as_user devs-sandbox run --nested --memory 32M -- unshare --map-root-user --mount --cgroup sh -c "
    mkdir /tmp/group && mount -t cgroup2 none /tmp/group || exit
    [ ! -e /tmp/group/memory.max ] || exit
    exec ${hog[*]}"
}

MemoryAndCpuLimitsStopTheRunWithoutACgroup() {
  local limit
  for limit in --memory=32M --cpus=1; do
    exits 125 in_system_unit devs-sandbox run "$limit" -- touch ran
    [[ $output == *"${limit%=*}"*Delegate=* && ! -e /home/ordinary/project/ran ]]
  done
}

ControllerThatIsNotDelegatedStopsTheRun() {
  useradd --create-home --uid 1501 frugal
  mkdir /etc/systemd/system/user@1501.service.d
  printf '[Service]\nDelegate=\nDelegate=memory pids\n' >/etc/systemd/system/user@1501.service.d/less.conf
  systemctl start user@1501.service
  exits 125 env -C / setpriv --reuid frugal --regid frugal --clear-groups --reset-env \
    env XDG_RUNTIME_DIR=/run/user/1501 devs-sandbox run --cpus 1 -- true
  [[ $output == *--cpus*'"cpu"'*user@.service* ]]
  eventually no_sandbox_group_is_left
}

KilledSupervisorLeavesNoScope() {
  as_user devs-sandbox start killed --memory 32M
  limited_group
  kill -KILL "$(as_user devs-sandbox list --json | jq '.[] | select(.name == "killed").pid')"
  eventually no_sandbox_group_is_left
}

# The shell shares the delegated group with the runs, as a CI job's does.
RunsShareADelegatedGroupAndPutItBack() {
  exits 0 in_delegated_unit bash -exc '
    before=$(</proc/self/cgroup)
    group=/sys/fs/cgroup${before#0::}
    devs-sandbox start first --memory 32M
    devs-sandbox run --memory 128M -- "$@"
    devs-sandbox exec first -- "$@" && exit 1
    kill -KILL "$(devs-sandbox list --json | jq ".[0].pid")"
    while grep -q "populated 1" "$group"/devs-sandbox-*/cgroup.events; do sleep 0.2; done
    devs-sandbox run --pids 50 -- true
    [[ $(</proc/self/cgroup) == "$before" && -z $(find "$group" -mindepth 1 -type d) ]]
    [[ -z $(<"$group/cgroup.subtree_control") ]]' - "${hog[@]}"
}
