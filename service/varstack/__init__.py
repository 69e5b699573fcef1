"""varstack keeps Terraform variables and resolves them as Terraform would."""
