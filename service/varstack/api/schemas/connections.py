"""Fields that say how to connect to an outside system."""

import ssl

from marshmallow import ValidationError
from marshmallow.fields import String
from urllib3.util import parse_url

from varstack.api.schemas import fields
from varstack.providers.oidc import is_tamperproof


def url(description: str, required: bool = True, allow_none: bool = False) -> String:
    return fields.string(description, required=required, allow_none=allow_none, validate=_check_url)


def receiver_url(description: str) -> String:
    """The field for a webhook's URL. It may have a query, where some receivers keep their secret."""

    def check(text: str) -> None:
        _check_url(text, query=True)
        if not is_tamperproof(text):
            raise ValidationError("must be https, except on loopback")

    return fields.string(description, validate=check)


def ca_cert() -> String:
    return fields.string(
        "PEM certificates to trust in place of the system's.", allow_none=True, validate=_check_certificates
    )


def _check_url(text: str, query: bool = False) -> None:
    try:
        parts = parse_url(text)
    except ValueError:
        raise ValidationError("must be a URL") from None
    plain = text.isascii() and text.isprintable() and " " not in text and len(text) <= fields.LONGEST_TEXT
    if (
        not (plain and parts.scheme in ("http", "https") and parts.host)
        or parts.auth
        or set(text) & set("#" if query else "?#")
    ):
        raise ValidationError(
            f"must be an http or https URL, with no user{'' if query else ', query'} or fragment"
        )


def _check_certificates(text: str) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except (ssl.SSLError, TypeError, ValueError):
        raise ValidationError("must be one or more PEM certificates") from None
