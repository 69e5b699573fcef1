"""Expressions and templates, under a budget."""
