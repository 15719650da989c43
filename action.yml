name: perfloom
description: Measures a pull request against its base, in turn on one runner, and fails if it is slower.
branding:
  icon: activity
  color: blue

inputs:
  command:
    description: The command or harness to measure. Give this or `suite`.
    default: ""
  suite:
    description: The path of a suite. Give this or `command`.
    default: ""
  build-command:
    description: Builds one revision, in a fresh checkout.
    default: ""
  base:
    description: The commit, branch or tag to compare with. By default it is the base of the pull request.
    default: ""
  fail-on:
    description: The verdicts that fail the job, with commas between. If it is empty, no verdict does.
    default: slower
  options:
    description: More options of `perfloom bench`, one on each line, such as `--gate=cpu`.
    default: ""
  working-directory:
    description: The folder of the checkout in which to build and measure.
    default: .
  perfloom:
    description: An installed perfloom command. By default it is built from this action's source.
    default: ""

outputs:
  summary:
    description: The path of the report, in Markdown.
    value: ${{ steps.measure.outputs.summary }}
  results:
    description: The path of the results file, which holds every run.
    value: ${{ steps.measure.outputs.results }}

runs:
  using: composite
  steps:
    - id: base
      name: Find the base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        PULL_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
      run: |
        head=$(git rev-parse HEAD)
        # GitHub's trial merge is with the base branch as it is today, which may be newer than the event says.
        if [[ -z $BASE && $GITHUB_REF == refs/pull/*/merge && $head == "$GITHUB_SHA" ]]; then
          BASE=$(git cat-file commit HEAD | sed -n '2s/^parent //p')
        fi
        BASE=${BASE:-$PULL_BASE}
        if [[ -z $BASE ]]; then
          echo "::error::This is no pull request, so give the input 'base'."
          exit 2
        fi
        if ! commit=$(git rev-parse --quiet --verify --end-of-options "$BASE^{commit}"); then
          depth=()
          [[ $(git rev-parse --is-shallow-repository) == false ]] || depth=(--depth=1)
          if ! git fetch --quiet --no-tags "${depth[@]}" -- origin "$BASE"; then
            echo "::error::The base cannot be fetched. Check its name, or give actions/checkout 'fetch-depth: 0'."
            exit 1
          fi
          commit=$(git rev-parse --verify 'FETCH_HEAD^{commit}')
        fi
        echo "commit=$commit" >>"$GITHUB_OUTPUT"

    - id: install
      name: Install perfloom
      shell: bash
      env:
        PERFLOOM: ${{ inputs.perfloom }}
      run: |
        if [[ -z $PERFLOOM ]]; then
          PERFLOOM=$RUNNER_TEMP/perfloom-build/perfloom
          "$GITHUB_ACTION_PATH/scripts/setup" build
          cmake -S "$GITHUB_ACTION_PATH" -B "$RUNNER_TEMP/perfloom-build"
          cmake --build "$RUNNER_TEMP/perfloom-build" --target perfloom --parallel "$(nproc)"
        fi
        if ! found=$(command -v -- "$PERFLOOM"); then
          echo "::error::The input 'perfloom' names no command. Install it first, or leave the input out."
          exit 2
        fi
        echo "path=$(realpath -- "$found")" >>"$GITHUB_OUTPUT"

    - id: measure
      name: Measure
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PERFLOOM: ${{ steps.install.outputs.path }}
        INPUT_BASE: ${{ steps.base.outputs.commit }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_BUILD: ${{ inputs.build-command }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/perfloom-XXXXXX")
        words=(bench --rev "$INPUT_BASE" --rev . --save "$folder/results.jsonl" -o "$folder/summary.md")
        [[ -z $INPUT_SUITE ]] || words+=("--file=$INPUT_SUITE")
        [[ -z $INPUT_BUILD ]] || words+=("--build-command=$INPUT_BUILD")
        [[ -z $INPUT_FAIL_ON ]] || words+=("--fail-on=$INPUT_FAIL_ON")
        while read -r option; do
          [[ -z $option ]] || words+=("$option")
        done <<<"$INPUT_OPTIONS"
        [[ -z $INPUT_COMMAND ]] || words+=("${INPUT_COMMAND%$'\n'}")
        status=0
        "$INPUT_PERFLOOM" "${words[@]}" || status=$?
        if [[ ! -s $folder/summary.md ]]; then
          echo "perfloom measured nothing, and exited with $status. The log says why." >"$folder/summary.md"
        fi
        cat "$folder/summary.md" >>"$GITHUB_STEP_SUMMARY"
        printf 'summary=%s\nresults=%s\n' "$folder/summary.md" "$folder/results.jsonl" >>"$GITHUB_OUTPUT"
        exit "$status"
