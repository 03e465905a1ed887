# A composite GitHub Action around pflame-ci; see docs/ci.md. Inputs reach the scripts only through
# the environment, so none but "command" is ever run.
name: pflame
description: Profile a command, upload its flame graph, and fail if something clearly got slower.

inputs:
  command:
    description: The shell command to profile.
    required: true
  name:
    description: Names the artifact and the cached base. Give each profile of a workflow its own.
    default: pflame
  base:
    description: A profile or graph to compare with, instead of the default branch's last profile.
    default: ''
  budget:
    description: A JSON file of limits, as for pgate --budget.
    default: ''
  min-change:
    description: The smallest rise worth failing, in percentage points.
    default: ''
  max-total:
    description: Also fail if the total rises by more than this percentage.
    default: ''
  freq:
    description: Samples for each second of CPU time.
    default: ''
  runs:
    description: How many times to record, so that the gate knows the spread between runs.
    default: ''
  options:
    description: More options for pflame-ci or prec, such as --wall, split at blanks.
    default: ''

outputs:
  status:
    description: 0 for a pass, 1 for a regression, 2 for trouble, 3 if the command failed.
    value: ${{ steps.profile.outputs.status }}
  directory:
    description: Where the artifacts are, until this action runs again.
    value: ${{ steps.profile.outputs.directory }}

runs:
  using: composite
  steps:
    - name: Build pflame, unless it is installed
      shell: bash
      run: |
        rm -rf "$RUNNER_TEMP/pflame-base"
        if ! command -v pflame-ci >/dev/null; then
          "$GITHUB_ACTION_PATH/scripts/deps" install build
          make -s -j"$(nproc)" -C "$GITHUB_ACTION_PATH" BUILD=build SANITIZE=
          echo "$GITHUB_ACTION_PATH/build/bin" >>"$GITHUB_PATH"
        fi

    - name: Fetch the default branch's last profile
      if: inputs.base == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/pflame-base
        key: pflame/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: pflame/${{ inputs.name }}/

    - name: Profile
      id: profile
      shell: bash
      env:
        PFLAME_COMMAND: ${{ inputs.command }}
        PFLAME_BASE: ${{ inputs.base }}
        PFLAME_BUDGET: ${{ inputs.budget }}
        PFLAME_MIN_CHANGE: ${{ inputs.min-change }}
        PFLAME_MAX_TOTAL: ${{ inputs.max-total }}
        PFLAME_FREQ: ${{ inputs.freq }}
        PFLAME_RUNS: ${{ inputs.runs }}
        PFLAME_OPTIONS: ${{ inputs.options }}
      run: |
        : "${PFLAME_COMMAND:?the input called command is required}"
        # The command inherits variables, so these have names that the job does not use.
        pflame_out=$RUNNER_TEMP/pflame pflame_saved=$RUNNER_TEMP/pflame-base/profile.folded pflame_status=0
        read -ra pflame_options <<<"${PFLAME_OPTIONS//$'\n'/ }"
        rm -rf "$pflame_out"
        # A regression that was merged becomes the base too, or every later build would fail.
        pflame-ci -o "$pflame_out" --base "${PFLAME_BASE:-$pflame_saved}" --save-base "$pflame_saved" \
          ${PFLAME_BUDGET:+--budget "$PFLAME_BUDGET"} \
          ${PFLAME_MIN_CHANGE:+--min-change "$PFLAME_MIN_CHANGE"} \
          ${PFLAME_MAX_TOTAL:+--max-total "$PFLAME_MAX_TOTAL"} \
          ${PFLAME_FREQ:+--freq "$PFLAME_FREQ"} \
          ${PFLAME_RUNS:+--runs "$PFLAME_RUNS"} "${pflame_options[@]}" \
          -- bash -eo pipefail -c "$PFLAME_COMMAND" || pflame_status=$?
        [[ ! -f $pflame_out/summary.md ]] || cat "$pflame_out/summary.md" >>"$GITHUB_STEP_SUMMARY"
        printf 'status=%s\ndirectory=%s\n' "$pflame_status" "$pflame_out" >>"$GITHUB_OUTPUT"
        if cmp -s "$pflame_out/profile.folded" "$pflame_saved"; then
          echo 'is-base=true' >>"$GITHUB_OUTPUT"
        fi

    - name: Keep the default branch's profile as the next base
      if: >-
        inputs.base == '' && steps.profile.outputs.is-base == 'true' && github.event_name == 'push' &&
        github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/pflame-base
        key: pflame/${{ inputs.name }}/${{ github.run_id }}-${{ github.run_attempt }}

    - name: Upload the graphs
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.profile.outputs.directory }}
        overwrite: true

    - name: Give the verdict
      shell: bash
      env:
        PFLAME_STATUS: ${{ steps.profile.outputs.status }}
      run: |
        exit "$PFLAME_STATUS"
