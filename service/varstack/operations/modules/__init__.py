"""Module versions and the variables that they declare."""
