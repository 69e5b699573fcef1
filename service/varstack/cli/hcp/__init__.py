"""Importing an organisation's variables from HCP Terraform or Terraform Enterprise."""
