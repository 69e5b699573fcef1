"""Tokens, sign-ins and issuers."""
