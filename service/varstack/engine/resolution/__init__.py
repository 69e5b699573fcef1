"""Ordered sources to converted, validated values and a report."""
