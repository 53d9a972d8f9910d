name: compilescope
description: Fail on new torch.compile graph breaks, fallbacks and recompiles, and summarise them
branding:
  icon: activity
  color: orange

inputs:
  run:
    description: The job to record, as a shell command. Give this or `path`.
    default: ""
  path:
    description: Logs that an earlier step recorded, one PATH or LABEL=PATH a line.
    default: ""
  baseline:
    description: A file written by `compilescope check --update-baseline`.
    default: ""
  args:
    description: More options for `compilescope check`, separated by spaces.
    default: ""
  sarif:
    description: Also write the result to this file, for code scanning.
    default: ""

outputs:
  evidence:
    description: The folder that `run` was recorded into.
    value: ${{ steps.check.outputs.evidence }}

runs:
  using: composite
  steps:
    - name: Install compilescope
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" install'
    - name: Record and check
      id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action.sh" check'
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SARIF: ${{ inputs.sarif }}
