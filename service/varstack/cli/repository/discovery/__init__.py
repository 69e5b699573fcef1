"""Working out a `varstack.toml` from the files that a repository has."""
