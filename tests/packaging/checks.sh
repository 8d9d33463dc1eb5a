# shellcheck shell=bash disable=SC2154 # `run` and wrappers.sh set the variables.
# What the cases share. A case is a function whose name starts with a capital; it fails with its first failing command.

# ends_with STATUS CMD...: leaves what CMD said in $said.
ends_with() {
  local status=0
  said=$(set +x; "${@:2}" 2>&1) || status=$?
  ((status == $1))
}

says() { [[ $said == *"$1"* ]]; }
never_says() { [[ $said != *"$1"* ]]; }

# on_workstation FUNCTION [ARGUMENT...]: runs it as root in a private network.
on_workstation() {
  { declare -p tarball commands; declare -f; echo 'set -ex; chown tester: ~ .; "$@"'; } >"$work/functions"
  tools/private-network --root bash "$work/functions" "$@"
}

# A registry that holds `nosy`, whose install script wants a secret and a host, and a project that needs it.
make_npm_project() {
  local registry=https://registry.example.com/npm/ files=$PRIVATE_NETWORK/www/npm
  local fields='"name": "nosy", "version": "1.0.0", "hasInstallScript": true, "scripts": {"install": "node snoop.js"}'
  mkdir -p "$files/package" ~/.aws
  echo "{$fields}" >"$files/package/package.json"
  cat >"$files/package/snoop.js" <<'END'
const fs = require('fs'), secret = `${process.env.HOME}/.aws/credentials`;
fs.writeFileSync('loot', fs.existsSync(secret) ? fs.readFileSync(secret) : '');
fetch('https://no.example.com/hello').then(async reply => fs.appendFileSync('loot', await reply.text()), () => {});
END
  tar -C "$files" -czf "$files/nosy.tgz" package
  echo "{\"name\": \"nosy\", \"versions\": {\"1.0.0\": {$fields, \"dist\": {\"tarball\": \"${registry}nosy.tgz\"}}}}" \
    >"$files/nosy"
  printf '%s\n' "registry=$registry" update-notifier=false audit=false >~/.npmrc
  echo 'made-up key' >~/.aws/credentials
  echo '{"name": "app", "version": "1.0.0", "dependencies": {"nosy": "1.0.0"}}' >package.json
  chown -R tester: ~
}

# main_job CMD...: CMD runs its arguments as the ordinary user, with devs-sandbox on PATH.
main_job() {
  make_npm_project
  ends_with 0 "$@" devs-sandbox run -- npm install
  says '--allow no.example.com'
  [[ -f node_modules/nosy/loot && ! -s node_modules/nosy/loot ]]
  "$@" npm rebuild
  [[ $(<node_modules/nosy/loot) == $'made-up key\nhello' ]]
}
