"""Sets and their entries."""
