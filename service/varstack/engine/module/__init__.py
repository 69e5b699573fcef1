"""A module's files to its declarations, locals, outputs and checks."""
