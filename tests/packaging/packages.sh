# shellcheck shell=bash disable=SC2154 # `run` and checks.sh set the variables.
# The Debian package, the tarball, and an installation from a fresh clone.

profile=usr.lib.devs-sandbox.devs-sandbox-main
as_tester=(setpriv --reuid tester --regid tester --clear-groups env USER=tester XDG_RUNTIME_DIR=/run/user/1000)

# Sets `minimal` to the start of a command in a minimal Debian, whose changes are the calling case's own.
use_minimal_root() {
  minimal=("$work/in-root" "$(tests/packaging/make-root)" "$work/${FUNCNAME[1]}")
  cp tests/packaging/in-root "$work"
}

apt_install() {
  "${minimal[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --yes --no-install-recommends "$@"
}

# Runs the action's first step, with the command that leads up to it as the arguments.
prepare_action() {
  env RUNNER_TEMP="$work" GITHUB_OUTPUT="$work/prepared" "$@" prepare
  grep -x program=/usr/bin/devs-sandbox "$work/prepared"
  rm "$work/prepared"
}

DebIsCleanUnderLintian() {
  lintian --allow-root --fail-on error,warning "$deb"
}

DebHoldsEveryPartAndNothingPrivileged() {
  dpkg-deb --raw-extract "$deb" "$work/deb"
  for page in man/*.md; do
    page=$(basename "$page" .md)
    [[ -s $work/deb/usr/share/man/man${page##*.}/$page.gz ]]
  done
  diff -r -x meson.build src/presets "$work/deb/usr/lib/devs-sandbox/presets"
  cd "$work/deb" || return
  ls usr/share/{bash-completion/completions/devs-sandbox,fish/*/devs-sandbox.fish,zsh/*/_devs-sandbox}
  ls usr/lib/sysusers.d/devs-sandbox.conf
  for manager in system user; do grep '^ExecStart="/usr/bin/devs-sandbox"' "usr/lib/systemd/$manager/"*.service; done
  grep -A1 libnftables usr/share/doc/devs-sandbox/copyright | grep GPL-2.0
  [[ -z $(find . -perm /6000) ]]
  # An archive cannot carry a capability, so only a script could set one.
  ends_with 1 grep -rE 'setcap|chmod|statoverride' DEBIAN
}

DebRunsTheMainJobInAMinimalRoot() {
  use_minimal_root
  cp packaging/github-action/step "$work"
  prepare_action INPUT_PACKAGE="$deb" "${minimal[@]}" "$work/step"
  ends_with 1 "${minimal[@]}" sh -c 'which cc c++ make meson ninja | grep .'
  on_workstation main_job "${minimal[@]}" "${as_tester[@]}"
  "${minimal[@]}" dpkg --purge devs-sandbox
  [[ -z $("${minimal[@]}" find /etc /usr -name '*devs-sandbox*') ]]
}

DebShowsItsProfileToAppArmor4Alone() {
  use_minimal_root
  "${minimal[@]}" apt-get -qq update
  apt_install "$deb" apparmor
  "${minimal[@]}" apparmor_parser --skip-kernel-load --skip-cache /etc/apparmor.d

  # What an upgrade to AppArmor 4 does, where this release has version 3.
  if "${minimal[@]}" test ! -e /etc/apparmor.d/abi/4.0; then
    "${minimal[@]}" test ! -L "/etc/apparmor.d/$profile"
    mkdir -p "$work"/abi/{DEBIAN,etc/apparmor.d/abi}
    touch "$work/abi/etc/apparmor.d/abi/4.0"
    printf '%s\n' 'Package: abi' 'Version: 4' 'Architecture: all' >"$work/abi/DEBIAN/control"
    dpkg-deb --build "$work/abi"
    "${minimal[@]}" dpkg --install "$work/abi.deb"
  fi
  ends_with 0 "${minimal[@]}" cat "/etc/apparmor.d/$profile"
  says 'userns,'
  "${minimal[@]}" test -x "$(grep -o ' /usr/[^ ]*' <<<"$said" | tr -d ' ')"
  "${minimal[@]}" dpkg --remove devs-sandbox
  "${minimal[@]}" test ! -L "/etc/apparmor.d/$profile"
}

TarballRunsFromAnyFolderWithItsOwnLibraries() {
  use_minimal_root
  local folder="$work/any földer" libraries
  mkdir "$folder" "$work/links"
  tar -xzf "$tarball" -C "$folder" --strip-components 1
  ln -s "$folder/bin/devs-sandbox" "$work/links"
  [[ -z $("${minimal[@]}" find /usr -name 'libnftables*' -o -name 'libnl-*') ]]
  libraries=$("${minimal[@]}" ldd "$folder/lib/devs-sandbox/devs-sandbox-main")
  [[ $(grep -F '=>' <<<"$libraries" | grep -vF "$folder" | cut -d. -f1 | sort | xargs) == 'libc libm' ]]
  ls "$folder"/lib/devs-sandbox/libraries/{libcrypto.so.3,libssl.so.3}
  grep GPL-2 "$folder/share/doc/devs-sandbox/licences/libnftables1"
  on_workstation main_job "${minimal[@]}" "${as_tester[@]}" PATH="$work/links:/usr/bin"
}

# One case, because the build takes most of this suite's time.
FreshCloneInstallsToAPrefixAndBuildsForTheAction() {
  # They lie to each other as this checkout and its build do, so that a compiler cache can serve them.
  local clone=$work/fresh$PWD objects=$work/fresh$build prefix="$work/a prefix"
  git -c safe.directory='*' clone --quiet "file://$PWD" "$clone"
  meson setup "$objects" "$clone" --prefix "$prefix"
  meson install -C "$objects"

  [[ $objects == "$clone/build" ]] || ln -s "$objects" "$clone/build"
  local machine=(tests/packaging/in-root / "$work/machine")
  "${machine[@]}" dpkg --purge devs-sandbox
  prepare_action "${machine[@]}" "$clone/packaging/github-action/step"
  "${machine[@]}" devs-sandbox policy presets | grep npm

  rm -rf "$work/fresh"
  on_workstation main_job "${as_tester[@]}" PATH="$prefix/bin:/usr/bin:/usr/local/bin"
}
