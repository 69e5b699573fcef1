"""Terraform's functions: one file per family, one registry."""
