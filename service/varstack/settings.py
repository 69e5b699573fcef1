"""The service's settings, read from `VARSTACK_*` environment variables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any

from varstack.engine.limits import DEFAULT_LIMITS, LIMIT_NAMES, MB, Limits

MIN_ADMIN_TOKEN_LENGTH = 32
POSTGRESQL_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg")
LONGEST_PROPOSAL_SECONDS = 365 * 24 * 60 * 60
LOG_LEVELS = ("info", "warning", "error")

Network = IPv4Network | IPv6Network


class SetupError(Exception):
    """The service can't start as it is set up. The message says what to change."""


@dataclass(frozen=True)
class Settings:
    data_dir: Path = Path("varstack-data")
    database_url: str | None = field(default=None, repr=False)
    keys: str | None = field(default=None, repr=False)
    keys_file: Path | None = None
    admin_token: str | None = field(default=None, repr=False)
    read_log_days: int = 400
    proposal_lifetime_seconds: int = 7 * 24 * 60 * 60
    public_url: str | None = None
    cache_bytes: int = 128 * MB
    log_level: str = "info"
    trusted_proxies: tuple[Network, ...] = ()
    limits: Limits = DEFAULT_LIMITS


def read_settings(environ: Mapping[str, str]) -> Settings:
    """Read the settings, in which an empty variable counts as unset. Raises SetupError."""
    given = {
        name.removeprefix("VARSTACK_"): value.strip()
        for name, value in environ.items()
        if name.startswith("VARSTACK_") and value.strip()
    }
    limits: dict[str, Any] = {
        name: _whole_number(given, f"MAX_{name.upper()}", getattr(DEFAULT_LIMITS, name))
        for name in LIMIT_NAMES
    }
    settings = Settings(
        data_dir=Path(given.get("DATA_DIR", Settings.data_dir)).absolute(),
        database_url=given.get("DATABASE_URL"),
        keys=given.get("KEYS"),
        keys_file=Path(given["KEYS_FILE"]).absolute() if "KEYS_FILE" in given else None,
        admin_token=given.get("ADMIN_TOKEN"),
        read_log_days=_whole_number(given, "READ_LOG_DAYS", Settings.read_log_days, least=0),
        proposal_lifetime_seconds=_whole_number(
            given, "PROPOSAL_LIFETIME_SECONDS", Settings.proposal_lifetime_seconds
        ),
        public_url=given.get("PUBLIC_URL", "").rstrip("/") or None,
        cache_bytes=_whole_number(given, "CACHE_BYTES", Settings.cache_bytes, least=0),
        log_level=given.get("LOG_LEVEL", Settings.log_level).lower(),
        trusted_proxies=_networks(given.get("TRUSTED_PROXIES", "")),
        limits=Limits(**limits),
    )
    _check(settings)
    return settings


def _whole_number(given: Mapping[str, str], name: str, default: int, least: int = 1) -> int:
    text = given.get(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 19 and int(text) >= least):
        raise SetupError(f"VARSTACK_{name} must be a whole number, {least} or more, but it is {text!r}.")
    return int(text)


def _networks(text: str) -> tuple[Network, ...]:
    try:
        return tuple(ip_network(word) for word in text.replace(",", " ").split())
    except ValueError as failure:
        raise SetupError(
            f"VARSTACK_TRUSTED_PROXIES must list addresses or networks, such as 10.0.0.0/8: {failure}."
        ) from None


def _check(settings: Settings) -> None:
    if settings.log_level not in LOG_LEVELS:
        raise SetupError(f"VARSTACK_LOG_LEVEL must be one of {', '.join(LOG_LEVELS)}.")
    if settings.proposal_lifetime_seconds > LONGEST_PROPOSAL_SECONDS:
        raise SetupError(
            f"VARSTACK_PROPOSAL_LIFETIME_SECONDS may be a year at most: {LONGEST_PROPOSAL_SECONDS}."
        )
    if settings.public_url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~/-]*)?", settings.public_url):
        raise SetupError(
            "VARSTACK_PUBLIC_URL must be where browsers reach the service, such as https://varstack.example.com."
        )
    if settings.keys and settings.keys_file:
        raise SetupError("Both VARSTACK_KEYS and VARSTACK_KEYS_FILE are set. Set only one.")
    token = settings.admin_token
    if token and len(token) < MIN_ADMIN_TOKEN_LENGTH:
        raise SetupError(
            f"VARSTACK_ADMIN_TOKEN must have {MIN_ADMIN_TOKEN_LENGTH} characters or more. "
            "Make one with: openssl rand -hex 32"
        )
    if token and not all("!" <= character <= "~" for character in token):
        raise SetupError("VARSTACK_ADMIN_TOKEN is sent in a header, so it must be ASCII with no spaces.")
    if settings.database_url is None:
        return
    if settings.database_url.partition("://")[0] not in POSTGRESQL_SCHEMES:
        raise SetupError("VARSTACK_DATABASE_URL must start with postgresql://. For SQLite, leave it unset.")
    if not (settings.keys or settings.keys_file):
        raise SetupError(
            "With PostgreSQL, set VARSTACK_KEYS or VARSTACK_KEYS_FILE, the same on every replica. "
            "Make a key with: openssl rand -base64 32"
        )
