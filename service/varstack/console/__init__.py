"""Server-rendered pages over the same operations as the API."""
