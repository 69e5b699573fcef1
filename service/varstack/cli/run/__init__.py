"""`varstack run`: Terraform, started with the resolved values in place of its own inputs."""
