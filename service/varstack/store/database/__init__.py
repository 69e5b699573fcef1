"""SQLite and PostgreSQL: connections, migrations and the data folder."""
