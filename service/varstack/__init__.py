"""varstack keeps Terraform variables and resolves them as Terraform would."""

__version__ = "0.1.0"
