"""Listing, saving and deleting rules."""
