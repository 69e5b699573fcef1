"""The body of a secret store. The fields of each kind come from that kind's own file."""

from typing import Any

from marshmallow import ValidationError, post_load, validates_schema

from varstack.api.schemas import fields
from varstack.api.schemas.connections import ca_cert, url
from varstack.api.schemas.fields import Echoing, Strict
from varstack.api.schemas.sets import plain_path
from varstack.model.secrets.stores import ANY_PATH, PATH_RULE, Format, Setting, StoreKind
from varstack.providers.secrets.kinds import CREDENTIALS, KINDS, SETTINGS

LONGEST_TIMEOUT_SECONDS = 25
_LONGEST_KEY_FILE = 16_384


def _field(setting: Setting) -> Any:
    description, options = setting.description, {"allow_none": not (setting.required or setting.default)}
    match setting.format:
        case Format(pattern, rule):
            return fields.patterned(pattern, rule, fields.LONGEST_TEXT, description, **options)
        case "url":
            return url(description, required=False, **options)
        case "path":
            return fields.string(description, validate=plain_path)
        case "certificates":
            return ca_cert()
        case "text":
            return fields.patterned(r"[\s\S]+", "must not be empty", _LONGEST_KEY_FILE, description)


_Credentials: Any = Strict.from_dict({name: _field(setting) for name, setting in CREDENTIALS.items()})
_Settings: Any = Echoing.from_dict({name: _field(setting) for name, setting in SETTINGS.items()})


class StoreAuthBody(_Credentials):  # type: ignore[misc]
    redacted = fields.boolean("With no credentials: keep the stored ones.")
    method = fields.echoed()

    @post_load
    def _auth(self, data: dict[str, Any], **_: Any) -> dict[str, str] | None:
        given = {name: value for name, value in data.items() if name in CREDENTIALS}
        return None if not given and data.get("redacted") else given


class AllowanceBody(Strict):
    environments = fields.sequence(
        fields.glob(),
        "Globs of the environments whose own sets may refer to the paths.",
        least=1,
        required=True,
    )
    paths = fields.sequence(
        fields.text(),
        "Prefixes of whole names: `prod` allows `prod/db`, or in Azure and Google `prod-db`. `*` allows all.",
        least=1,
        required=True,
    )


class SecretStoreBody(_Settings):  # type: ignore[misc]
    kind = fields.word(tuple(KINDS), required=True)
    timeout_seconds = fields.integer(
        "For all the secrets of one fetch; by default 5.", 1, LONGEST_TIMEOUT_SECONDS
    )
    auth = fields.nested(StoreAuthBody, required=True)
    allow = fields.sequence(fields.nested(AllowanceBody))

    @validates_schema
    def _fits_its_kind(self, data: dict[str, Any], **_: Any) -> None:
        kind, auth = KINDS[data["kind"]], data["auth"]
        own = {setting.name: data.get(setting.name) for setting in kind.settings}
        foreign = [name for name in SETTINGS if name in data and name not in own]
        errors = dict.fromkeys(foreign, f"is not for {kind.name}. It takes {', '.join(own)}.")
        errors |= {
            setting.name: "is required"
            for setting in kind.settings
            if setting.required and not own[setting.name]
        }
        errors |= kind.setting_errors(own, auth or {})
        if auth is not None and not kind.auth_method(auth):
            errors["auth"] = f"must have {_ways_to_sign_in(kind)}"
        prefixes = {prefix for rule in data.get("allow", ()) for prefix in rule["paths"]} - {ANY_PATH}
        if not all(kind.is_name(kind.stem(prefix)) for prefix in prefixes):
            errors["allow"] = (
                f"has a path that {kind.name} cannot have. Its paths {kind.names.rule}. {PATH_RULE}"
            )
        if errors:
            raise ValidationError({name: [error] for name, error in errors.items()})


def _ways_to_sign_in(kind: StoreKind) -> str:
    ways = (
        " and ".join(setting.name for setting in method.settings if setting.required) or "nothing"
        for method in kind.auth_methods
    )
    return "; or ".join(ways)
