# shellcheck shell=bash
# The start of build-deb and build-tarball. It sets `build`, `version` and `work`, an empty scratch folder.

if (($# > 1)) || [[ ${1:-} == -* ]]; then
  echo "usage: $0 [BUILD_DIR]" >&2
  exit 2
fi
if (($#)) && [[ ! -x $1/src/devs-sandbox ]]; then
  echo "$0: $1 holds no finished build; run \`meson compile\` there, or name no folder" >&2
  exit 2
fi

umask 022
checkout=$(realpath "$(dirname "$0")/..")
"$checkout/tools/need" packaging
(($#)) || "$checkout/tools/build" >&2
build=$(realpath "${1:-$checkout/build}")
version=$("$build/src/devs-sandbox" --version)
version=${version##* }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# install_as FOLDER: installs the build there, whatever its prefix, and sets `prefix` to that.
install_as() {
  meson install -C "$build" --no-rebuild --quiet --strip --destdir "$work/installed" >&2
  prefix=$(find "$work/installed" -path '*/lib/devs-sandbox/devs-sandbox' -printf '/%P')
  prefix=${prefix%/lib/devs-sandbox/devs-sandbox}
  mv "$work/installed$prefix" "$1"
}

# The Debian package that owns each file. It may know a library by its path from before /usr was merged.
packages_of() {
  realpath -e "$@" | sed 's|^/usr/|*/|' | xargs -d '\n' dpkg-query --search | cut -d: -f1 | sort -u
}

# The packages whose code is linked statically or comes in headers.
compiled_in_packages() {
  local files=(/usr/include/{boost/version.hpp,fmt/format.h,spdlog/logger.h,toml++/toml.h}) name
  for name in c cap idn2 md nl-3 nl-route-3 sqlite3 stdc++ unistring; do
    files+=("$(c++ -print-file-name="lib$name.a")")
  done
  packages_of "${files[@]}"
}

# Prints "SOURCE (= VERSION)" for each package on standard input.
sources_of() {
  # shellcheck disable=SC2016 # dpkg-query expands these.
  xargs dpkg-query --show --showformat '${source:Package} (= ${source:Version})\n' | sort -u
}
