"""Webhooks: managing them, and getting each event from its write to its receivers."""
