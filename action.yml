name: hone
description: Fails a pull request that makes Go code slower, by paired runs against the merge base.
branding: {icon: activity, color: orange}

inputs:
  full:
    description: Also fail on any change of behavior, and on a gain that may be false. For pull requests that only optimize.
    default: 'false'
  packages:
    description: The packages whose tests and benchmarks may run. The default is the whole module.
    default: ''
  bench:
    description: A regular expression that selects benchmarks.
    default: ''
  threshold:
    description: The least change that counts.
    default: 5%
  budget:
    description: How long the checks may take.
    default: 10m
  base:
    description: The branch or commit to compare with. The default is the base of the pull request, or of the merge queue's entry.
    default: ${{ github.event.merge_group.base_sha }}
  working-directory:
    description: The folder of the Go module.
    default: .
  go-version:
    description: The Go release to set up. Leave it empty to use the one that an earlier step set up.
    default: stable
  comment:
    description: Keep the report as a comment on the pull request, if the token may write one.
    default: 'true'
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}

outputs:
  report:
    description: The path of the report, as JSON.
    value: ${{ steps.check.outputs.report }}

# What a pull request's author can choose reaches the scripts only as environment variables, so it stays text.
runs:
  using: composite
  steps:
    - if: inputs.go-version != ''
      uses: actions/setup-go@v7
      with:
        go-version: ${{ inputs.go-version }}
        cache-dependency-path: ${{ inputs.working-directory }}/go.mod

    - name: Fetch the merge base
      id: base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
      run: |
        if [ "$GITHUB_EVENT_NAME" = pull_request_target ]; then
          echo "::error::hone runs the pull request's code, which pull_request_target would hand your secrets: use pull_request."
          exit 1
        fi
        if [ -z "$BASE$GITHUB_BASE_REF" ]; then
          echo "::error::This is not a pull request, so there is nothing to compare with: set the input base."
          exit 1
        fi
        depth=
        [ "$(git rev-parse --is-shallow-repository)" = false ] || depth=--unshallow
        git fetch --quiet --no-tags --no-recurse-submodules $depth --end-of-options origin "${BASE:-refs/heads/$GITHUB_BASE_REF}"
        echo "commit=$(git rev-parse 'FETCH_HEAD^{commit}')" >>"$GITHUB_OUTPUT"

    - name: Build hone
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        GOWORK=off GOFLAGS='' GOTOOLCHAIN=auto go build -buildvcs=false -o "$RUNNER_TEMP/hone/" ./cmd/hone ./internal/cmd/action

    # The token is not in this step's environment, as it runs the pull request's tests.
    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ steps.base.outputs.commit }}
        FULL: ${{ inputs.full }}
        PACKAGES: ${{ inputs.packages }}
        BENCH: ${{ inputs.bench }}
        THRESHOLD: ${{ inputs.threshold }}
        BUDGET: ${{ inputs.budget }}
      run: |
        report=$(mktemp "$RUNNER_TEMP/hone/report.XXXXXX")
        echo "report=$report" >>"$GITHUB_OUTPUT"
        # Until the word is repeated, the runner takes nothing that is printed for a command.
        word=$(basename "$report")$RANDOM$RANDOM
        echo "::stop-commands::$word"
        trap 'echo "::$word::"' EXIT
        set -f
        # shellcheck disable=SC2086 # a list, split at spaces
        "$RUNNER_TEMP/hone/hone" check -base "$BASE" -full="$FULL" -bench "$BENCH" -threshold "$THRESHOLD" -budget "$BUDGET" -format json $PACKAGES >"$report"

    - name: Publish the report
      if: ${{ !cancelled() && steps.check.outputs.report != '' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        REPORT: ${{ steps.check.outputs.report }}
        HONE_COMMENT: ${{ inputs.comment }}
        HONE_TOKEN: ${{ inputs.token }}
      run: |
        "$RUNNER_TEMP/hone/action" "$REPORT"
