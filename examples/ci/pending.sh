#!/usr/bin/env bash
# Plans, and later applies, what is pending in a repository with a varstack.toml. Copy this to ci/pending.sh.
#
#   pending.sh shards        prints, as JSON, the numbers of the shards that have a pending pair
#   pending.sh plan SHARD    plans that shard's pending pairs, into plans/SHARD.tar.enc
#   pending.sh apply SHARD   applies those of the plans whose pairs are still pending
#   pending.sh waiting       prints how many pairs wait for the outputs of a pending one
#   pending.sh next COUNT    prints true if fewer than COUNT wait now, and some are ready to be planned
#
# A pair that waits is left out. So one run of the pipeline applies one wave, and then starts the next run.
# A job takes a shard of the pairs, because a platform limits how many jobs a pipeline may have.
# A plan holds secrets and others can download an artifact, so plans are encrypted with PLAN_KEY.
set -euo pipefail
SHARDS=8

# Points Terraform at the pair's own state. Change it to fit your backends.
select_state() {
  if [[ -f $folder/$environment.tfbackend ]]; then
    terraform_for_pair init -input=false -backend-config="$environment.tfbackend"
  else
    terraform_for_pair init -input=false && terraform_for_pair workspace select -or-create "$environment"
  fi
}

# Add each variable that varstack.toml calls supplied, and each ephemeral one, as a TF_VAR_.
terraform_for_pair() {
  TF_DATA_DIR=$work/data/$environment/$module env -u PLAN_KEY \
    varstack run -e "$environment" -m "$module" -- terraform -chdir="$folder" "$@" </dev/null
}

# One line for each pair of the first wave. A pair's shard depends on its names alone, so all jobs agree on it.
pending_pairs() {
  varstack affected --paths --json | jq -r --argjson shards "$SHARDS" '.items[] | select(.wave == 0)
    | ("\(.environment)/\(.module)" | explode | reduce .[] as $code (0; (. * 31 + $code) % 65521)) as $hash
    | [$hash % $shards + 1, .environment, .module, .path] | @tsv'
}

plan_pair() {
  select_state || return
  # A plan with no changes settles its pair, and is applied only if others still wait for the pair's outputs.
  terraform_for_pair plan -detailed-exitcode -out="$work/new.tfplan" || [[ $? == 2 ]] || return
  mkdir -p "$work/plans/$environment" && mv "$work/new.tfplan" "$work/plans/$environment/$module"
}

apply_pair() {
  [[ -f $work/plans/$environment/$module ]] || return 0
  select_state && terraform_for_pair apply "$work/plans/$environment/$module"
}

# Goes on after a failure, so that one broken pair holds up no other.
for_each_pair() {
  pending_pairs >"$work/pairs"
  while IFS=$'\t' read -r number environment module folder; do
    [[ $number == "$shard" ]] || continue
    echo "== $module in $environment"
    "$1" || failed+=" $environment/$module"
  done <"$work/pairs"
}

cipher() {
  openssl enc -aes-256-cbc -pbkdf2 -pass env:PLAN_KEY "$@"
}

case ${1:-} in
  shards)
    pending_pairs | cut -f1 | jq -cs unique
    exit
    ;;
  waiting)
    varstack affected --paths --json | jq '.items | map(select(.wave > 0)) | length'
    exit
    ;;
  next)
    varstack affected --paths --json |
      jq --argjson before "${2:?needs the count from before the apply}" '
        .items | (map(select(.wave > 0)) | length) < $before and any(.wave == 0)'
    exit
    ;;
esac
if [[ ! ${1:-} =~ ^(plan|apply)$ || ! ${2:-} =~ ^[0-9]+$ ]]; then
  echo "Usage: pending.sh shards | plan SHARD | apply SHARD | waiting | next COUNT" >&2
  exit 1
fi
: "${PLAN_KEY:?is not set. Make one with: openssl rand -base64 32}"
shard=$2 failed="" work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p plans "$work/plans"
if [[ $1 == plan ]]; then
  for_each_pair plan_pair
  tar -c -C "$work" plans | cipher -out "plans/$shard.tar.enc"
else
  cipher -d -in "plans/$shard.tar.enc" | tar -x -C "$work"
  for_each_pair apply_pair
fi
if [[ -n $failed ]]; then
  echo "The $1 failed for:$failed. Run the whole pipeline again: it plans only what is still pending." >&2
  exit 1
fi
