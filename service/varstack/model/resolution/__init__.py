"""Resolving a module's final values in an environment, and validating them."""
