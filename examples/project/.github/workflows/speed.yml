# Fails a pull request that makes a benchmark wrong or slower, and puts the verdict in the job's
# summary. The runner needs a GPU, the CUDA Toolkit and `harness` on PATH.
name: speed

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

concurrency:
  group: speed-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    # This runs the pull request's code on your own machine. Have the repository require approval for
    # workflows from forks, since a fork can edit this file.
    runs-on: [self-hosted, linux]
    timeout-minutes: 30
    steps:
      # HEAD is the pull request merged into its base, so HEAD^ is the base.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          submodules: recursive
          persist-credentials: false

      - name: Compare with the base
        shell: bash # which sets pipefail, so that tee cannot hide a failure
        env:
          # The label `slower-is-intended` waives a slowdown.
          WAIVE: ${{ contains(github.event.pull_request.labels.*.name, 'slower-is-intended') }}
        # Without --device gpu, a runner that has lost its driver would time the CPU forms and pass.
        run: |
          waiver=()
          if [[ $WAIVE == true ]]; then waiver=(--allow slower); fi
          harness ab bench.json 'git:HEAD^' git:HEAD --device gpu --threshold 2% "${waiver[@]}" \
            --format markdown -o results 2> >(tee "$RUNNER_TEMP/errors" >&2) |
            tee -a "$GITHUB_STEP_SUMMARY"

      - name: Say why there is no verdict
        if: failure()
        shell: bash
        run: |
          if ! compgen -G 'results/*.json' >/dev/null; then
            printf '### No verdict\n\n~~~~\n%s\n~~~~\n' "$(tail -n 60 "$RUNNER_TEMP/errors")" >>"$GITHUB_STEP_SUMMARY"
          fi

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results
          if-no-files-found: ignore
