"""Types, values, marks, unknowns, conversion and exact JSON."""
