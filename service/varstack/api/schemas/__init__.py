"""What requests may hold. Each schema refuses an unknown field by name."""
