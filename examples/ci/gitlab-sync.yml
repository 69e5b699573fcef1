# For a repository with a varstack.toml. Copy this to .gitlab-ci.yml, and pending.sh to ci/.
# docs/pipelines.md explains the grants that each job needs.
#
# Put varstack's repository and a commit in place of HOST, PATH and COMMIT.
# CI/CD variables: VARSTACK_URL; TERRAFORM_IMAGE, any image with Terraform, bash, git, curl, jq, openssl and
# Python 3.11 or later; COMMENT_TOKEN, masked, a project access token with the api scope and the Reporter role;
# and PLAN_KEY, masked and protected.
# Protect the environment "apply": those who may deploy to it give the approval.
# The modules need a remote backend, since each job starts from a fresh checkout.
include:
  - project: PATH/varstack
    ref: COMMIT
    file: templates/varstack.yml

stages: [preview, sync, plan, approve, apply, next-wave]

.job:
  extends: .varstack
  image:
    name: $TERRAFORM_IMAGE
    entrypoint: [""] # Terraform's images start Terraform, and a job needs a shell
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

.whole:
  extends: .job
  variables:
    VARSTACK_SOURCE: git+https://HOST/PATH/varstack.git@COMMIT
    GIT_DEPTH: "0" # so that git can tell which of two commits is the newer

# A merge request can change this job, so give it only the role reader.
preview:
  extends: .whole
  stage: preview
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - head=$(git rev-parse HEAD) base=$(git rev-parse FETCH_HEAD) status=0
    - git -c user.name=preview -c user.email=preview@invalid merge --no-edit "$base"
    - varstack sync --dry-run --format markdown >comment.md || status=$?
    - printf '\n\nThis is for commit %s, merged with %s.\n' "$head" "$base" >>comment.md
    - >-
      curl -sS --fail-with-body -H "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@comment.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
    - exit "$status"

sync:
  extends: .whole
  stage: sync
  resource_group: varstack
  script:
    - varstack sync --yes
    - bash ci/pending.sh waiting >waiting.txt
  artifacts:
    paths: [waiting.txt]
    expire_in: 31 days

plan:
  extends: .job
  stage: plan
  parallel: 8 # SHARDS in pending.sh
  script:
    - bash ci/pending.sh plan "$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [plans]
    expire_in: 31 days

# One approval starts every apply job. If a plan has failed, mend it and retry its job first.
approve:
  stage: approve
  image: !reference [.job, image]
  environment:
    name: apply
    action: prepare
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
      allow_failure: false
  dependencies: []
  script:
    - echo "Approved by $GITLAB_USER_LOGIN"

apply:
  extends: .job
  stage: apply
  parallel: 8
  environment: apply
  dependencies: [plan]
  script:
    - bash ci/pending.sh apply "$CI_NODE_INDEX"

# The modules that read what was just applied get their plans, and their approval, in a pipeline of their own.
next-wave:
  extends: .job
  stage: next-wave
  dependencies: [sync]
  script:
    - is_due=$(bash ci/pending.sh next "$(cat waiting.txt)")
    - >-
      if [ "$is_due" = true ]; then
      curl -sS --fail-with-body --form-string "token=$CI_JOB_TOKEN" --form-string "ref=$CI_DEFAULT_BRANCH"
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/trigger/pipeline"; fi
