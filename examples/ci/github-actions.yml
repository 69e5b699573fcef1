# For one module, whose values are kept in the service. Copy this to .github/workflows/terraform.yml.
# docs/pipelines.md explains the sign-in.
#
# Set the repository variable VARSTACK_URL, and put varstack's repository and a commit in place of
# OWNER/varstack@COMMIT.
# Give the environment "prod" required reviewers: that is the approval.
# The module needs a remote backend, since each job starts from a fresh checkout.
name: terraform

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write # varstack signs in with the job's OIDC token

concurrency: terraform-${{ github.ref }}

env:
  VARSTACK_URL: ${{ vars.VARSTACK_URL }}
  VARSTACK_MODULE: webapp
  TERRAFORM_VERSION: 1.15.5

defaults:
  run:
    shell: bash
    working-directory: webapp

jobs:
  # Against staging, because a pull request's code can read every value that it is given.
  preview:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: ${{ env.TERRAFORM_VERSION }}
          terraform_wrapper: false
      - uses: OWNER/varstack@COMMIT
      - run: varstack run -e staging --local -- terraform init -input=false
      - run: varstack run -e staging --local -- terraform plan
        env:
          TF_VAR_deploy_token: ${{ secrets.STAGING_DEPLOY_TOKEN }}

  # A plan file holds secrets, so none leaves its job. Only a digest of the text that the approver reads does.
  plan:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    outputs:
      digest: ${{ steps.plan.outputs.digest }}
    env:
      # An ephemeral variable. With a secret_ref stored for it, neither job needs to send it.
      TF_VAR_deploy_token: ${{ secrets.DEPLOY_TOKEN }}
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: ${{ env.TERRAFORM_VERSION }}
          terraform_wrapper: false
      - uses: OWNER/varstack@COMMIT
        with:
          whole: true
      - id: plan
        run: |
          varstack run -e prod --local -- terraform init -input=false
          varstack run -e prod --local -- terraform plan -out=saved
          digest=$(varstack run -e prod --local -- terraform show -no-color saved | sha256sum)
          echo "digest=$digest" >>"$GITHUB_OUTPUT"

  # The version is pushed only now, since an environment on `latest` gets it at once.
  apply:
    needs: plan
    environment: prod
    runs-on: ubuntu-latest
    env:
      APPROVED: ${{ needs.plan.outputs.digest }}
      TF_VAR_deploy_token: ${{ secrets.DEPLOY_TOKEN }}
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: ${{ env.TERRAFORM_VERSION }}
          terraform_wrapper: false
      - uses: OWNER/varstack@COMMIT
        with:
          whole: true
      - run: |
          varstack module push webapp "$GITHUB_SHA"
          varstack run -e prod --version "$GITHUB_SHA" -- terraform init -input=false
          varstack run -e prod --version "$GITHUB_SHA" -- terraform plan -out=saved
          digest=$(varstack run -e prod --version "$GITHUB_SHA" -- terraform show -no-color saved | sha256sum)
          if [[ $digest != "$APPROVED" ]]; then
            echo "::error::The plan is no longer the one that was approved. Run all jobs again."
            exit 1
          fi
          varstack run -e prod -- terraform apply saved
