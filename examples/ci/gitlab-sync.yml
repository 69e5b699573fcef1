# For a repository with a varstack.toml. Copy this to .gitlab-ci.yml.
# docs/repository.md explains the grants that each job needs.
#
# CI/CD variables: VARSTACK_URL; VARSTACK_SOURCE, which is varstack's repository at a commit, as pip
# spells it (git+https://HOST/PATH/varstack.git@COMMIT); TERRAFORM_IMAGE, any image with Terraform, bash,
# git, curl, jq and Python 3.11 or later; and, masked, COMMENT_TOKEN, a project access token with the api scope.
stages: [preview, sync, plan]

variables:
  GIT_DEPTH: "0" # so that git can tell which of two commits is the newer

.varstack:
  image: $TERRAFORM_IMAGE
  id_tokens:
    VARSTACK_ID_TOKEN:
      aud: $VARSTACK_URL
  before_script:
    - python3 -m venv /tmp/varstack
    - /tmp/varstack/bin/pip install --quiet "$VARSTACK_SOURCE"
    - export PATH="$PATH:/tmp/varstack/bin"

# A merge request can change this job, so give it only the role reader.
preview:
  extends: .varstack
  stage: preview
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - varstack sync --dry-run --format markdown > comment.md
  after_script:
    - >-
      curl -sS --fail-with-body -H "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@comment.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"

sync:
  extends: .varstack
  stage: sync
  resource_group: varstack
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - varstack sync --yes
    - varstack affected --paths --json > affected.json
  artifacts:
    paths: [affected.json]

plan:
  extends: .varstack
  stage: plan
  needs: [sync]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - jq -r '.items[] | [.environment, .module, .path] | @tsv' affected.json > pairs.tsv
    # Add the environment's own backend settings, and each variable that varstack.toml calls supplied.
    - |
      failed=0
      while IFS=$'\t' read -r environment module folder; do
        run=(varstack run -e "$environment" -m "$module" -- terraform -chdir="$folder")
        { "${run[@]}" init -input=false -reconfigure && "${run[@]}" plan; } < /dev/null || failed=1
      done < pairs.tsv
      test "$failed" = 0
