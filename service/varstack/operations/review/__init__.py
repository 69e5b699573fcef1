"""Review: enforcing it, and opening, reading and deciding proposals."""
