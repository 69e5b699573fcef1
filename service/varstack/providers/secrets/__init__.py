"""Clients of secret stores."""
