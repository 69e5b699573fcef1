"""The operator's keys, and what they encrypt."""
