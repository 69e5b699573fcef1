"""The audit trail of writes, and its chain."""
