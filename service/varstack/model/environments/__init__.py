"""Environments, and what they inherit."""
