"""Lints: likely mistakes in final values that no type or rule catches."""
