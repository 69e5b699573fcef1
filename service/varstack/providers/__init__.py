"""Clients of outside systems: secret stores, OIDC issuers and webhooks' receivers."""
