"""varstack keeps Terraform variables and resolves them as Terraform would."""

__version__ = "0.2.0"
