"""The client commands, one or one group to a file."""
