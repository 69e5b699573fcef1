"""Making the service what a repository says."""
