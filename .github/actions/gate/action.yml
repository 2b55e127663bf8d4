name: context-tare
description: Fail a pull request that adds too many tokens to every request of a coding client.

inputs:
  max-increase:
    description: How much the request may grow, as tokens or a percentage, or "none". By default 200, for all that no budget holds in sum.
    default: ""
  budget:
    description: A budget file to apply as well. By default context-tare.toml, if it is there.
    default: ""
  base:
    description: The commit or branch to compare with. By default the pull request's base.
    default: ""
  prepare:
    description: Commands that build the base's servers, one to a line. They run without a shell.
    default: ""
  args:
    description: More flags for context-tare. Quotes group words, and nothing is expanded.
    default: ""
  run-hooks:
    description: Whether to run the repository's hooks on both sides, to measure what they print.
    default: "true"
  working-directory:
    description: The folder in which the coding client is started.
    default: "."
  only-install:
    description: Whether to stop once the program is there. On the default branch this fills a cache that pull requests can read.
    default: "false"
  comment:
    description: Whether to keep one comment on the pull request up to date.
    default: "true"
  token:
    description: The token for that comment. Without permission to write, no comment is made.
    default: ${{ github.token }}

outputs:
  status:
    description: 0 for a pass, 1 over a limit, 2 if a limit could not be judged.
    value: ${{ steps.measure.outputs.status }}

# Inputs travel in variables, so that no shell ever reads one as code.
runs:
  using: composite
  steps:
    - id: release
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action/install.py" download

    - id: cache
      if: steps.release.outputs.downloaded != 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/context-tare
        key: context-tare-${{ steps.release.outputs.key }}

    - id: build
      if: steps.release.outputs.downloaded != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action/install.py" build

    # Saved now: a failing job saves no cache at its end, and the repository's servers have not run.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/context-tare
        key: ${{ steps.cache.outputs.cache-primary-key }}

    # This step starts the repository's servers, so it is not given the token.
    - id: measure
      if: inputs.only-install != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_MAX_INCREASE: ${{ inputs.max-increase }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PREPARE: ${{ inputs.prepare }}
        INPUT_RUN_HOOKS: ${{ inputs.run-hooks }}
        INPUT_ARGS: ${{ inputs.args }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action/gate.py" measure

    - if: inputs.only-install != 'true'
      shell: bash
      env:
        STATUS: ${{ steps.measure.outputs.status }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: python3 -I "$GITHUB_ACTION_PATH/../../../scripts/action/gate.py" report
