# For a repository with a varstack.toml. Copy this to .github/workflows/varstack.yml, and pending.sh to ci/.
# docs/pipelines.md explains the grants that each job needs.
#
# Put varstack's repository and a commit in place of OWNER/varstack@COMMIT, and set the variable VARSTACK_URL.
# Make the environments "plan" and "apply". Limit both to the branch main, and give both the same secret
# PLAN_KEY. Give "apply" required reviewers: that is the approval.
# The modules need a remote backend, since each job starts from a fresh checkout.
name: varstack

on:
  pull_request:
    branches: [main]
  push:
    branches: [main]
  workflow_dispatch: # for the next wave, and for values that were changed in the service

permissions:
  contents: read
  id-token: write # varstack signs in with the job's OIDC token

env:
  VARSTACK_URL: ${{ vars.VARSTACK_URL }}
  TERRAFORM_VERSION: 1.15.5

defaults:
  run:
    shell: bash

jobs:
  # It needs only the role reader. Not for forks: a preview shows stored values that aren't secret.
  preview:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    concurrency:
      group: varstack-preview-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: OWNER/varstack@COMMIT
        with:
          whole: true
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }} # GitHub's own merge commit may be stale
          fetch-depth: 0
          persist-credentials: false
      - id: preview
        run: |
          head=$(git rev-parse HEAD) base=$(git rev-parse "origin/$GITHUB_BASE_REF") status=0
          git -c user.name=preview -c user.email=preview@invalid merge --no-edit "$base"
          varstack sync --dry-run --format markdown >"$RUNNER_TEMP/comment.md" || status=$?
          printf '\n\nThis is for commit %s, merged with %s.\n' "$head" "$base" >>"$RUNNER_TEMP/comment.md"
          echo "written=true" >>"$GITHUB_OUTPUT"
          exit "$status"
      # It replaces only its own comment, which it knows by the first line.
      - if: ${{ !cancelled() && steps.preview.outputs.written }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues=repos/$GITHUB_REPOSITORY/issues
          id=$(gh api --paginate "$issues/$NUMBER/comments" | jq -s 'add | map(select(
            .user.login == "github-actions[bot]" and (.body | startswith("<!-- varstack sync -->")))) | last.id')
          if [[ $id == null ]]; then
            gh api "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          fi

  sync:
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    concurrency: varstack-sync
    outputs:
      shards: ${{ steps.pending.outputs.shards }}
      waiting: ${{ steps.pending.outputs.waiting }}
    steps:
      - uses: OWNER/varstack@COMMIT
        with:
          whole: true
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # so that git can tell which of two commits is the newer
      - run: varstack sync --yes
      - id: pending
        run: |
          shards=$(bash ci/pending.sh shards)
          waiting=$(bash ci/pending.sh waiting)
          printf 'shards=%s\nwaiting=%s\n' "$shards" "$waiting" >>"$GITHUB_OUTPUT"

  plan:
    needs: sync
    if: needs.sync.outputs.shards != '[]'
    runs-on: ubuntu-latest
    environment: plan
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.sync.outputs.shards) }}
    steps:
      - uses: OWNER/varstack@COMMIT
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: ${{ env.TERRAFORM_VERSION }}
          terraform_wrapper: false
      - run: bash ci/pending.sh plan "$SHARD"
        env:
          SHARD: ${{ matrix.shard }}
          PLAN_KEY: ${{ secrets.PLAN_KEY }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: plans-${{ matrix.shard }}
          path: plans
          overwrite: true
          retention-days: 31 # an approval may wait for 30

  # The plans that succeeded go on, even if others failed.
  apply:
    needs: [sync, plan]
    if: ${{ !cancelled() && needs.sync.result == 'success' && needs.sync.outputs.shards != '[]' }}
    runs-on: ubuntu-latest
    environment: apply
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.sync.outputs.shards) }}
    steps:
      - uses: OWNER/varstack@COMMIT
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: ${{ env.TERRAFORM_VERSION }}
          terraform_wrapper: false
      - uses: actions/download-artifact@v4
        with:
          name: plans-${{ matrix.shard }}
          path: plans
      - run: bash ci/pending.sh apply "$SHARD"
        env:
          SHARD: ${{ matrix.shard }}
          PLAN_KEY: ${{ secrets.PLAN_KEY }}

  # The modules that read what was just applied get their plans, and their approval, in a run of their own.
  next-wave:
    needs: [sync, apply]
    if: ${{ !cancelled() && needs.sync.result == 'success' && needs.sync.outputs.waiting != '0' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      actions: write
    steps:
      - uses: OWNER/varstack@COMMIT
      - uses: actions/checkout@v4
      - env:
          GH_TOKEN: ${{ github.token }}
          WAITING: ${{ needs.sync.outputs.waiting }}
        run: |
          is_due=$(bash ci/pending.sh next "$WAITING")
          if [[ $is_due == true ]]; then gh workflow run "$GITHUB_WORKFLOW" --ref "$GITHUB_REF_NAME"; fi
