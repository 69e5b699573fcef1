"""The log of answers given."""
