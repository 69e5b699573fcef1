"""The record of what Terraform planned and applied."""
