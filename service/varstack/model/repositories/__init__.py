"""Repositories: what a sync means, and what keeps one repository from changing another."""
