"""Tables, queries and encryption. The only importer of SQLAlchemy."""
