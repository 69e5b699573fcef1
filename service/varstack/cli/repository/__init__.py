"""A repository that `varstack.toml` describes: its modules, environments and files of values."""
