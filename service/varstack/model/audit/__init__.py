"""What is recorded of writes and reads."""
