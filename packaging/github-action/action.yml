name: devs-sandbox
description: Run a step that reaches only the hosts you allow and none of the runner's secrets

inputs:
  run:
    description: The commands, for bash with -e and pipefail
    required: true
  presets:
    description: Presets such as npm or pypi, separated by spaces, commas or lines
  allow:
    description: Rules to allow, one on each line
  deny:
    description: Rules to refuse, one on each line
  secrets:
    description: NAME@HOST, one on each line; set each NAME in the step's `env`
  variables:
    description: Names in the step's `env` that the commands may read, one on each line
  policy:
    description: A policy file
  fail-on-block:
    description: Fail the step after a refusal, even if the commands succeeded
    default: "false"
  working-directory:
    description: The folder to run in
    default: .
  package:
    description: A .deb or .tar.gz of devs-sandbox to use; by default the one on PATH, or else one that is built

outputs:
  values:
    description: What the commands wrote to GITHUB_OUTPUT, as a JSON object
    value: ${{ toJSON(steps.run.outputs) }}

runs:
  using: composite
  steps:
    # A step of its own, because the commands can set the next one's outputs and must not choose what is uploaded.
    - id: prepare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" prepare'
      env:
        INPUT_PACKAGE: ${{ inputs.package }}

    - id: run
      shell: bash
      run: '"$GITHUB_ACTION_PATH/step" run'
      working-directory: ${{ inputs.working-directory }}
      env:
        PREPARED_PROGRAM: ${{ steps.prepare.outputs.program }}
        PREPARED_LOG: ${{ steps.prepare.outputs.log }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_PRESETS: ${{ inputs.presets }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_DENY: ${{ inputs.deny }}
        INPUT_SECRETS: ${{ inputs.secrets }}
        INPUT_VARIABLES: ${{ inputs.variables }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_FAIL_ON_BLOCK: ${{ inputs.fail-on-block }}

    - if: always() && steps.prepare.outcome == 'success'
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.log }}
        if-no-files-found: ignore
