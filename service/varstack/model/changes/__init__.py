"""A change as plain data, the state that it would make, and its impact."""
