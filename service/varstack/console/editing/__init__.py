"""Turning what is stored into a form, and what was typed into a write of only what changed."""
