"""Outside systems: Vault and OIDC issuers."""
