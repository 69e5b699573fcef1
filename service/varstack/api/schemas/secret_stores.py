"""The body of a secret store."""

from typing import Any

from marshmallow import ValidationError, post_load, validates_schema

from varstack.api.schemas import fields
from varstack.api.schemas.connections import ca_cert, url
from varstack.api.schemas.fields import Echoing, Strict
from varstack.api.schemas.sets import plain_path
from varstack.model.secrets.stores import (
    PATH_RULE,
    Allowance,
    SecretStore,
    StoreAuth,
    StoreKind,
    is_prefix,
    stem_of,
)

LONGEST_TIMEOUT_SECONDS = 25
_CREDENTIALS: tuple[set[str], ...] = (
    {"token"},
    {"role_id", "secret_id"},
    set(),
    {"role_arn"},
    {"access_key_id", "secret_access_key"},
)
_FOR_VAULT = "a token, or a role_id and a secret_id"
_FOR_AWS = "nothing, a role_arn, or an access_key_id and a secret_access_key"
# The first of each is required.
VAULT_FIELDS = ("url", "mount", "namespace", "ca_cert")
AWS_FIELDS = ("region", "endpoint_url")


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
    role_arn = fields.patterned(
        "arn:[a-z-]+:iam::[0-9]{12}:role/[!-~]+",
        "must be a role's ARN, such as arn:aws:iam::123456789012:role/varstack",
        2048,
        "An AWS role that the service assumes with its own credentials.",
    )
    access_key_id = fields.patterned(
        "[A-Za-z0-9_-]+", "must be an access key's id", 128, "For AWS, with `secret_access_key`."
    )
    secret_access_key = _header_value("For AWS, with `access_key_id`.")
    redacted = fields.boolean("With no credentials: keep the stored ones.")
    method = fields.echoed()

    @post_load
    def _auth(self, data: dict[str, Any], **_: Any) -> StoreAuth | None:
        given = {name: value for name, value in data.items() if name not in ("redacted", "method")}
        if not given and data.get("redacted"):
            return None
        if given.keys() - {"mount"} not in _CREDENTIALS:
            raise ValidationError(f"must have, for Vault, {_FOR_VAULT}; or for AWS, {_FOR_AWS}")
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
    kind = fields.choice(StoreKind, required=True)
    region = fields.patterned(
        "[a-z0-9]+(-[a-z0-9]+)+", "must be a region, such as eu-west-1", 63, "Required for AWS."
    )
    endpoint_url = url("For AWS, in place of the region's endpoint.", required=False, allow_none=True)
    url = url("Vault's address, which is required.", required=False)
    mount = fields.string("Where the KV engine is mounted; by default `secret`.", validate=plain_path)
    namespace = _header_value("A Vault Enterprise or OpenBao namespace.", allow_none=True)
    ca_cert = ca_cert()
    timeout_seconds = fields.integer(
        "For all the secrets of one fetch; by default 5.", 1, LONGEST_TIMEOUT_SECONDS
    )
    auth = fields.nested(StoreAuthBody, required=True)
    allow = fields.sequence(fields.nested(AllowanceBody))

    @validates_schema
    def _fits_its_kind(self, data: dict[str, Any], **_: Any) -> None:
        kind, auth = data["kind"], data["auth"]
        is_vault = kind is StoreKind.VAULT
        own, foreign = (VAULT_FIELDS, AWS_FIELDS) if is_vault else (AWS_FIELDS, VAULT_FIELDS)
        problems = {
            name: [f"is not for {kind}. It takes {', '.join(own)}."] for name in foreign if name in data
        }
        if own[0] not in data:
            problems[own[0]] = ["is required"]
        if auth and auth.is_for_vault != is_vault:
            problems["auth"] = [f"must have {_FOR_VAULT if is_vault else _FOR_AWS}"]
        store = SecretStore(kind=kind, auth=StoreAuth())
        prefixes = {prefix for rule in data.get("allow", ()) for prefix in rule.paths} - {"*"}
        if not all(store.is_name(stem_of(prefix)) for prefix in prefixes):
            rule = "start with no slash" if is_vault else "are of names as AWS allows them, never ARNs"
            problems["allow"] = [f"has a path that {kind} cannot have. Its paths {rule}."]
        if problems:
            raise ValidationError(problems)
