"""Storing and finding runs. A run takes no head lock and makes no revision."""
