#!/usr/bin/env bash
# The steps of action.yml. Inputs arrive as variables, so that none is ever pasted into a script.
set -euo pipefail

# Into an environment of its own, so that the job's packages stay as they are.
install_program() {
  command -v compilescope >/dev/null && return
  cd "$(dirname "$0")/.."
  COMPILESCOPE_VENV='' && source scripts/setup.sh
  need_system "${BUILD_PACKAGES[@]}"
  need_venv
  pip install --quiet .
  mkdir -p "$RUNNER_TEMP/compilescope-bin"
  ln -sf "$VENV/bin/compilescope" "$RUNNER_TEMP/compilescope-bin/"
  echo "$RUNNER_TEMP/compilescope-bin" >>"$GITHUB_PATH"
}

record_and_check() {
  local arguments=() line evidence job_status=0
  if [[ ${INPUT_RUN:+x}${INPUT_PATH:+x} != x ]]; then
    echo "::error title=compilescope::Give the action either run or path."
    return 2
  fi
  read -r -d '' -a arguments <<<"$INPUT_ARGS" || true
  [[ -z $INPUT_BASELINE ]] || arguments+=(--baseline "$INPUT_BASELINE")
  while IFS= read -r line; do
    [[ -z $line ]] || arguments+=("$line")
  done <<<"$INPUT_PATH"

  if [[ -n $INPUT_RUN ]]; then
    evidence=$(mktemp -d "$RUNNER_TEMP/compilescope-run.XXXXXX")
    echo "evidence=$evidence" >>"$GITHUB_OUTPUT"
    # A job that fails is still checked: the diagnosis may say why it did.
    compilescope run -o "$evidence" -- bash -eo pipefail -c "$INPUT_RUN" || job_status=$?
    arguments+=("$evidence")
  fi
  if [[ -n $INPUT_SARIF ]]; then
    GITHUB_ACTIONS=false compilescope check "${arguments[@]}" --format sarif -o "$INPUT_SARIF" || true
  fi
  compilescope check "${arguments[@]}"
  return "$job_status"
}

case $1 in
  install) install_program ;;
  check) record_and_check ;;
esac
