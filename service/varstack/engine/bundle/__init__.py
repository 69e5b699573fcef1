"""A module's files as they arrive: by name, or in an archive."""
