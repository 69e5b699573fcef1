"""The body of a secret store."""

from typing import Any

from marshmallow import ValidationError, post_load

from varstack.api.schemas import fields
from varstack.api.schemas.common import Echoing
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.outside import ca_cert, url
from varstack.api.schemas.sets import plain_path
from varstack.model.secrets.stores import PATH_RULE, Allowance, StoreAuth, is_prefix

LONGEST_TIMEOUT_SECONDS = 25


def _header_value(description: str, **options: Any) -> Any:
    return fields.patterned(
        "[!-~]+", "must be ASCII with no spaces", fields.LONGEST_TEXT, description, **options
    )


def _prefix(prefix: str) -> None:
    if not is_prefix(prefix):
        raise ValidationError(f"is not a valid prefix. {PATH_RULE}")


class StoreAuthBody(Strict):
    token = _header_value("A Vault token.")
    role_id = _header_value("For AppRole, with `secret_id`.")
    secret_id = _header_value("For AppRole, with `role_id`.")
    mount = fields.string("Where AppRole is mounted; by default `approle`.", validate=plain_path)
    redacted = fields.boolean("With no credentials: keep the stored ones.")
    method = fields.echoed()

    @post_load
    def _auth(self, data: dict[str, Any], **_: Any) -> StoreAuth | None:
        given = {name: value for name, value in data.items() if name not in ("redacted", "method")}
        if not given and data.get("redacted"):
            return None
        if given.keys() - {"mount"} not in ({"token"}, {"role_id", "secret_id"}):
            raise ValidationError("must have a token, or a role_id and a secret_id")
        return StoreAuth(**given)


class AllowanceBody(Strict):
    environments = fields.sequence(
        fields.glob(),
        "Globs of the environments whose own sets may refer to the paths.",
        least=1,
        required=True,
    )
    paths = fields.sequence(
        fields.string(validate=_prefix),
        "Prefixes of whole names: `prod` allows `prod/db`. `*` allows all.",
        least=1,
        required=True,
    )

    @post_load
    def _allowance(self, data: dict[str, Any], **_: Any) -> Allowance:
        return Allowance(**data)


class SecretStoreBody(Echoing):
    kind = fields.word(("vault-kv2",), required=True)
    url = url("Vault's address.")
    mount = fields.string("Where the KV engine is mounted; by default `secret`.", validate=plain_path)
    namespace = _header_value("A Vault Enterprise or OpenBao namespace.", allow_none=True)
    ca_cert = ca_cert()
    timeout_seconds = fields.integer(
        "For all the secrets of one fetch; by default 5.", 1, LONGEST_TIMEOUT_SECONDS
    )
    auth = fields.nested(StoreAuthBody, required=True)
    allow = fields.sequence(fields.nested(AllowanceBody))
