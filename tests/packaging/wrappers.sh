# shellcheck shell=bash disable=SC2154,SC2016 # `run` and checks.sh set the variables; the sandbox expands the scripts.
# The GitHub action and the GitLab recipe.

# action [NAME=VALUE...]: runs the steps of action.yml as the ordinary user. `commands` holds the runner's files.
commands=/home/tester/runner/_runner_file_commands
action() {
  rm -rf "${commands%/*}"
  as-user env RUNNER_TEMP="${commands%/*}" ACTIONS_RUNTIME_TOKEN=made-up-runner-token \
    /usr/bin/python3 "$PRIVATE_NETWORK/source/tests/packaging/runner.py" "package=$tarball" "$@"
}

refusal_is_reported() {
  local script='curl -s https://ok.example.com/hello; curl -s https://no.example.com/hello || true'
  ends_with 0 action "run=$script" allow=ok.example.com
  says hello
  says '::warning title=devs-sandbox::Refused no.example.com'
  grep no.example.com "$commands"/*summary

  ends_with 123 action "run=$script" allow=ok.example.com fail-on-block=True
  says '::error title=devs-sandbox::Refused no.example.com'
  grep 'dns_blocked.*no.example.com' "$commands"/../artifacts/*/audit.jsonl
  ends_with 7 action 'run=(exit 7) | cat; echo went on'
  never_says 'went on'
}
ActionReportsARefusalAndUploadsTheLog() { on_workstation refusal_is_reported; }

inputs_become_options() {
  make_npm_project
  echo 'network.allow = ["filed.example.com"]' >policy.toml
  export TOKEN=made-up-token MODE=quick
  ends_with 0 action presets=$'npm, pypi\r\n' allow=$'\r\n  GET *.example.org/hello\r\n\r\nok.example.com ' \
    deny=bad.example.org secrets=TOKEN@ok.example.com variables=MODE policy=policy.toml run=$'npm install\r
    echo "mode=$MODE token=$TOKEN"\r
    for host in {good,bad}.example.org filed.example.com; do echo "$host=$(curl -fs https://$host/hello)."; done\r
    curl -s -H "Authorization: $TOKEN" https://ok.example.com/echo\r\n'
  [[ -f node_modules/nosy/loot ]]
  says 'mode=quick'
  never_says made-up-token
  says good.example.org=hello.
  says bad.example.org=.
  says filed.example.com=hello.
  grep 'ok.example.com GET /echo' "$PRIVATE_NETWORK/http.log"
}
ActionTurnsItsInputsIntoOptions() { on_workstation inputs_become_options; }

inputs_stay_text() {
  for input in allow deny presets secrets variables policy fail-on-block package; do
    ends_with 125 action 'run=touch ran' "$input="'"; touch ~/injected; $(touch ~/injected) `touch ~/injected` '\'
  done
  ends_with 125 action 'run=touch ran' allow=$'ok.example.com\n--write=/home/tester'
  ends_with 125 action $'run= \n'
  says 'is empty'
  [[ ! -e ran && ! -e ~/injected ]]
}
ActionKeepsItsInputsAsText() { on_workstation inputs_stay_text; }

only_outputs_cross() {
  ends_with 0 action run="env; printf '%s\n' answer=42 log=/etc/passwd >>\$GITHUB_OUTPUT
    for file in $commands/run.{env,path}; do echo STEER=x >>\$file || true; done"
  says '"answer": "42"'
  never_says made-up-runner-token
  [[ ! -s $commands/run.env && ! -s $commands/run.path ]]
  [[ $(basename "$commands"/../artifacts/*/*) == audit.jsonl ]]
}
ActionPassesOutputsAndNothingThatSteersLaterSteps() { on_workstation only_outputs_cross; }

ActionAndTheManualsWorkflowPassActionlint() {
  local tools=${DEVS_SANDBOX_TOOLS:-/var/tmp/devs-sandbox-tools}/actionlint flow=$work/flow/.github/workflows/test.yml
  [[ -x $tools/bin/actionlint ]] || micromamba create --quiet --yes --prefix "$tools" --channel conda-forge actionlint
  git init --quiet "$work/flow"
  cp -R packaging "$work/flow"
  mkdir -p "${flow%/*}"
  printf '%s\n' 'on: push' 'jobs:' '  test:' '    runs-on: ubuntu-24.04' '    steps:' >"$flow"
  sed -n '/^- uses:/,/^```/{/^```/d; s|OWNER/devs-sandbox\(.*\)@main|.\1|; s/^/      /p}' \
    man/devs-sandbox-ci.7.md >>"$flow"
  cd "$work/flow" || return
  "$tools/bin/actionlint"
  sed -i s/presets:/preset:/ "$flow"
  ends_with 1 "$tools/bin/actionlint"
  says 'input "preset" is not defined'
}

gitlab_job() {
  make_npm_project
  as-user npm install --package-lock-only
  install -D "$tarball" ci/devs-sandbox.tar.gz
  local script
  script=$(/usr/bin/python3 -c 'import sys, yaml
job = yaml.safe_load(sys.stdin)["install"]
print(*map("=".join, job["variables"].items()), *job["before_script"], *job["script"], sep="\n")' \
    <"$PRIVATE_NETWORK/source/packaging/gitlab-ci.yml")
  ends_with 123 as-user env TMPDIR=/run/user/1000 bash -ec "$script"
  [[ -f node_modules/nosy/loot && ! -s node_modules/nosy/loot ]]
  grep 'dns_blocked.*no.example.com' devs-sandbox-audit.jsonl
}
GitLabRecipeFailsTheJobAndKeepsTheLog() { on_workstation gitlab_job; }
