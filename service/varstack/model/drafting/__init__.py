"""Laying a write over the stored state, with no database: the service and `check --all` share it."""
