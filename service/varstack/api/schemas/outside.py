"""Fields that say how to reach an outside system."""

import ssl

from marshmallow import ValidationError
from marshmallow.fields import String
from urllib3.util import parse_url

from varstack.api.schemas import fields


def url(description: str) -> String:
    return fields.string(description, required=True, validate=_check_url)


def ca_cert() -> String:
    return fields.string(
        "PEM certificates to trust in place of the system's.", allow_none=True, validate=_check_certificates
    )


def _check_url(text: str) -> None:
    try:
        parts = parse_url(text)
    except ValueError:
        raise ValidationError("must be a URL") from None
    plain = text.isascii() and text.isprintable() and " " not in text and len(text) <= fields.LONGEST_TEXT
    if (
        not (plain and parts.scheme in ("http", "https") and parts.host)
        or parts.auth
        or set(text) & set("?#")
    ):
        raise ValidationError("must be an http or https URL, with no user, query or fragment")


def _check_certificates(text: str) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except (ssl.SSLError, TypeError, ValueError):
        raise ValidationError("must be one or more PEM certificates") from None
