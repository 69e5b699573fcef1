"""Connections to SQLite and PostgreSQL. Nothing here knows varstack's tables."""
