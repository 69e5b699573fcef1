# Copy this to .gitlab-ci.yml. docs/pipelines.md explains the sign-in.
#
# Put varstack's repository and a commit in place of HOST, PATH and COMMIT.
# CI/CD variables: VARSTACK_URL; TERRAFORM_IMAGE, any image with Terraform, curl, git and
# Python 3.11 or later; and, masked, DEPLOY_TOKEN (protected) and STAGING_DEPLOY_TOKEN.
# Protect the environment "prod": those who may deploy to it give the approval.
# The module needs a remote backend, since each job starts from a fresh checkout.
include:
  - project: PATH/varstack
    ref: COMMIT
    file: templates/varstack.yml

stages: [plan, apply]

variables:
  VARSTACK_MODULE: webapp

.terraform:
  extends: .varstack
  image: $TERRAFORM_IMAGE
  before_script:
    - !reference [.varstack, before_script]
    - cd webapp

# Against staging, because a merge request's code can read every value that it is given.
preview:
  extends: .terraform
  stage: plan
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    TF_VAR_deploy_token: $STAGING_DEPLOY_TOKEN
  script:
    - varstack run -e staging --local -- terraform init -input=false
    - varstack run -e staging --local -- terraform plan

plan:
  extends: .terraform
  stage: plan
  resource_group: prod
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    # The whole of varstack, for `module push`.
    VARSTACK_SOURCE: git+https://HOST/PATH/varstack.git@COMMIT
    # An ephemeral variable. With a secret_ref stored for it, neither job needs to send it.
    TF_VAR_deploy_token: $DEPLOY_TOKEN
  script:
    - varstack module push webapp "$CI_COMMIT_SHA"
    - varstack run -e prod --version "$CI_COMMIT_SHA" -- terraform init -input=false
    - varstack run -e prod --version "$CI_COMMIT_SHA" -- terraform plan -out=saved
  artifacts:
    paths: [webapp/saved]
    expire_in: 1 day
    # A plan holds sensitive values. The next job gets it, but nobody can download it.
    access: none

apply:
  extends: .terraform
  stage: apply
  needs: [plan]
  environment: prod
  resource_group: prod
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
  variables:
    TF_VAR_deploy_token: $DEPLOY_TOKEN
  script:
    - varstack run -e prod --version "$CI_COMMIT_SHA" -- terraform init -input=false
    - varstack run -e prod -- terraform apply saved
