"""Module versions."""
