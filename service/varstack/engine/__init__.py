"""The Terraform language. Pure: no web framework, database, disk or network."""
