"""A repository's Terragrunt units, as pairs of environment and module."""
