"""Outside secret stores, and references to them."""
