"""The running service: the app, gunicorn, and what happens at the start."""
