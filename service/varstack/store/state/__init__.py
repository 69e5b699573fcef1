"""Modules, environments and sets, as rows with a lifetime in revisions."""
