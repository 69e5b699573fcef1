"""The HTTP client that the commands share. It uses the standard library alone, to start quickly."""
