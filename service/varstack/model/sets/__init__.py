"""Sets, their entries, and their order."""
