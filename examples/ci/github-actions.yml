# Copy this to .github/workflows/terraform.yml. docs/pipelines.md explains the sign-in.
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

  plan:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: ${{ env.TERRAFORM_VERSION }}
          terraform_wrapper: false
      - uses: OWNER/varstack@COMMIT
        with:
          whole: true # for `module push`
      - run: varstack module push webapp "$GITHUB_SHA"
      - run: varstack run -e prod --version "$GITHUB_SHA" -- terraform init -input=false
      - run: varstack run -e prod --version "$GITHUB_SHA" -- terraform plan -out=saved
        env:
          # An ephemeral variable. With a secret_ref stored for it, neither job needs to send it.
          TF_VAR_deploy_token: ${{ secrets.DEPLOY_TOKEN }}
      # A plan holds sensitive values, and whoever can read the repository can download an artifact.
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: webapp/saved
          retention-days: 1

  apply:
    needs: plan
    environment: prod
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_version: ${{ env.TERRAFORM_VERSION }}
          terraform_wrapper: false
      - uses: actions/download-artifact@v4
        with:
          name: plan
          path: webapp
      - uses: OWNER/varstack@COMMIT
      - run: varstack run -e prod --version "$GITHUB_SHA" -- terraform init -input=false
      - run: varstack run -e prod -- terraform apply saved
        env:
          TF_VAR_deploy_token: ${{ secrets.DEPLOY_TOKEN }}
