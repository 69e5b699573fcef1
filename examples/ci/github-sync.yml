# For a repository with a varstack.toml. Copy this to .github/workflows/varstack.yml.
# docs/repository.md explains the grants that each job needs.
#
# Repository variables: VARSTACK_URL, and VARSTACK_SOURCE, which is varstack's repository at a
# commit, as pip spells it: git+https://HOST/PATH/varstack.git@COMMIT
name: varstack

on:
  pull_request:
    branches: [main]
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write # varstack signs in with the job's OIDC token

concurrency: varstack-${{ github.event.pull_request.number || 'main' }}

env:
  VARSTACK_URL: ${{ vars.VARSTACK_URL }}
  VARSTACK_SOURCE: ${{ vars.VARSTACK_SOURCE }}

jobs:
  # It needs only the role reader. Not for forks: a preview shows stored values that aren't secret.
  preview:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - run: pipx install "$VARSTACK_SOURCE"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: preview
        run: varstack sync --dry-run --format markdown > "$RUNNER_TEMP/comment.md"
      - if: ${{ !cancelled() && steps.preview.outcome != 'skipped' }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment.md"
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}

  sync:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    outputs:
      affected: ${{ steps.affected.outputs.pairs }}
    steps:
      - run: pipx install "$VARSTACK_SOURCE"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # so that git can tell which of two commits is the newer
      - run: varstack sync --yes
      - id: affected
        shell: bash
        run: |
          varstack affected --paths --json |
            jq -r '"pairs=\([.items[] | {environment, module: .module, path}] | tojson)"' >> "$GITHUB_OUTPUT"

  plan:
    needs: sync
    if: needs.sync.outputs.affected != '[]'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.sync.outputs.affected) }}
    env:
      VARSTACK_ENVIRONMENT: ${{ matrix.environment }}
      VARSTACK_MODULE: ${{ matrix.module }}
      FOLDER: ${{ matrix.path }}
    steps:
      - run: pipx install "$VARSTACK_SOURCE"
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: 1.15.5
          terraform_wrapper: false
      # Add the environment's own backend settings, and each variable that varstack.toml calls supplied.
      - run: varstack run -- terraform -chdir="$FOLDER" init -input=false
      - run: varstack run -- terraform -chdir="$FOLDER" plan
