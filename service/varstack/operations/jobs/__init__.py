"""What the service does by itself, in the background."""
