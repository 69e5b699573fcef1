"""One function per use case: authorise, check, change, audit. Results are already redacted."""
