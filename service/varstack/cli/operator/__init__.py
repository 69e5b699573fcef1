"""Commands that use the database and the keys directly, with the service's own settings.

Each imports the service's code only when it runs, so that `varstack --help` needs no Flask or SQLAlchemy.
"""
