"""The web console: server-rendered pages over the same operations and grants as the API."""
