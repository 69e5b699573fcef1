# For one module, whose values are kept in the service. Copy this to .gitlab-ci.yml.
# docs/pipelines.md explains the sign-in.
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
  image:
    name: $TERRAFORM_IMAGE
    entrypoint: [""] # Terraform's images start Terraform, and a job needs a shell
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

.prod:
  extends: .terraform
  resource_group: prod
  variables:
    # The whole of varstack, for `module push`.
    VARSTACK_SOURCE: git+https://HOST/PATH/varstack.git@COMMIT
    # An ephemeral variable. With a secret_ref stored for it, neither job needs to send it.
    TF_VAR_deploy_token: $DEPLOY_TOKEN

# A plan file holds secrets, so none leaves its job. Only a digest of the text that the approver reads does.
plan:
  extends: .prod
  stage: plan
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - varstack run -e prod --local -- terraform init -input=false
    - varstack run -e prod --local -- terraform plan -out=saved
    - varstack run -e prod --local -- terraform show -no-color saved >plan.txt
    - sha256sum plan.txt >approved.sha256
  artifacts:
    paths: [webapp/approved.sha256]
    expire_in: 31 days

# The version is pushed only now, since an environment on `latest` gets it at once.
apply:
  extends: .prod
  stage: apply
  needs: [plan]
  environment: prod
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
  script:
    - varstack module push webapp "$CI_COMMIT_SHA"
    - varstack run -e prod --version "$CI_COMMIT_SHA" -- terraform init -input=false
    - varstack run -e prod --version "$CI_COMMIT_SHA" -- terraform plan -out=saved
    - varstack run -e prod --version "$CI_COMMIT_SHA" -- terraform show -no-color saved >plan.txt
    - sha256sum -c approved.sha256 || { echo "The plan is no longer the one that was approved."; exit 1; }
    - varstack run -e prod -- terraform apply saved
