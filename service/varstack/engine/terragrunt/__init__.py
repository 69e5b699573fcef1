"""Terragrunt's configuration, evaluated with nothing run and nothing fetched."""
