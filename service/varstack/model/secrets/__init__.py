"""Outside secret stores."""
