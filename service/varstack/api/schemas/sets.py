"""The bodies of sets, their entries, and changes to many of them."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from marshmallow import EXCLUDE, ValidationError, post_load, pre_load
from marshmallow.fields import Raw
from marshmallow.validate import Equal

from varstack.api.schemas import fields
from varstack.api.schemas.budget import current_limits
from varstack.api.schemas.fields import Echoing, Strict
from varstack.engine.diagnostics import Tier
from varstack.engine.resolution.inputs import ExprContent, HclContent, JsonContent, PatchOperation, RawContent
from varstack.model.changes.patches import PatchStep, keys_of
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.drafting.sets import check_set_size
from varstack.model.secrets.stores import PATH_RULE, is_plain_path
from varstack.model.sets.entries import PLACEHOLDER, SecretRef, StoredName, WholeValue
from varstack.model.sets.variable_set import HIGHEST_RANK

_LITERALS: dict[str, Callable[[Any], WholeValue]] = {
    "value": JsonContent,
    "hcl": HclContent,
    "raw": RawContent,
}
_FORMS = (*_LITERALS, "expr", "secret_ref", "copy_of", "placeholder")
_WITHOUT_VALUE = {"patch", "redacted", "sensitive", "description", "merge", "expires_at", "promote"}
_MOST_STEPS = 1000


def plain_path(path: str) -> None:
    if len(path) > fields.LONGEST_TEXT or not is_plain_path(path):
        raise ValidationError(f"is not a valid path. {PATH_RULE}")


def _secret_path(path: str) -> None:
    plain_path(path.removeprefix("/"))


def _secret_version(version: object) -> None:
    is_number = type(version) is int and 1 <= version <= fields.LARGEST_NUMBER
    if not (is_number or (isinstance(version, str) and re.fullmatch("[!-9;-~]{1,256}", version))):
        raise ValidationError('must be a number from 1, or a label of at most 256 characters, with no ":"')


class SecretRefBody(Strict):
    store = fields.name(required=True)
    path = fields.string(
        "In Vault, beneath the store's mount, without `data/`. Elsewhere its name, never an ARN.",
        required=True,
        validate=_secret_path,
    )
    key = fields.text(
        "A field of the secret. Except in Vault it may be left out, for the whole text.", allow_none=True
    )
    version = Raw(
        allow_none=True,
        validate=_secret_version,
        metadata={
            "description": "A number, or a version's id or label. By default the current one.",
            "type": ["integer", "string"],
        },
    )

    @post_load
    def _reference(self, data: dict[str, Any], **_: Any) -> SecretRef:
        return SecretRef(**data)


class CopyOfBody(Strict):
    environment = fields.name(required=True)
    set = fields.name(required=True)
    variable = fields.variable(required=True)

    @post_load
    def _name(self, data: dict[str, Any], **_: Any) -> StoredName:
        return StoredName(**data)


class PatchStepBody(Strict):
    class Meta:
        # RFC 6902, 4: a member that the operation doesn't define must be ignored.
        unknown = EXCLUDE

    op = fields.choice(PatchOperation, required=True)
    path = fields.patterned(
        "(/([^~/]|~[01])*)*", 'must be a JSON pointer, such as "/1/cidr"', fields.LONGEST_TEXT, required=True
    )
    value = fields.anything("Any JSON.")
    hcl = fields.string("In place of `value`: an expression.")
    raw = fields.string("In place of `value`: text that is read by the part's declared type.")

    @post_load
    def _step(self, data: dict[str, Any], **_: Any) -> PatchStep:
        needs_value = data["op"] is not PatchOperation.REMOVE
        given = [kind(data[form]) for form, kind in _LITERALS.items() if needs_value and form in data]
        if len(given) != needs_value:
            raise ValidationError("must have one of value, hcl and raw")
        if len(keys := keys_of(data["path"])) > current_limits().nesting:
            raise ValidationError("is deeper than a value may be", "path")
        return PatchStep(data["op"], keys, *given)


class EntryBody(Strict):
    value = fields.anything("Any JSON.")
    hcl = fields.string("An expression, as in a tfvars file.")
    raw = fields.string("Text that is read by the declared type, as `TF_VAR_` is.")
    expr = fields.string("An expression over `var.NAME`, `environment.name` and `output.MODULE.NAME`.")
    secret_ref = fields.nested(SecretRefBody)
    copy_of = fields.nested(CopyOfBody)
    placeholder = fields.boolean(
        "It stands for a secret that is still to be set. Until then a fetch that needs it fails.",
        validate=Equal(True, error="must be true, or left out"),
    )
    sensitive = fields.boolean("Once true for a name, true for good.")
    description = fields.text()
    comment = fields.text("A description from a file. It is left out if the name is sensitive.")
    file = fields.text("Where a repository keeps it. It goes when another write changes the value.")
    merge = fields.boolean("Merge its map, key by key, over the value beneath it.")
    patch = fields.sequence(
        fields.nested(PatchStepBody), "RFC 6902 steps on the stored or the copied value.", 1, _MOST_STEPS
    )
    expires_at = fields.time(
        "When it ends. It never replaces a lasting entry, but lies above it. Null takes an end away.",
        allow_none=True,
    )
    promote = fields.boolean("If false, a promotion of all values passes it over.", allow_none=True)
    redacted = fields.boolean("With no value: keep the stored one.")
    revision = fields.echoed()
    actor = fields.echoed()
    at = fields.echoed()

    @post_load
    def _entry(self, data: dict[str, Any], **_: Any) -> EntryWrite:
        forms = [form for form in _FORMS if form in data]
        if len(forms) > 1:
            raise ValidationError(f"has both {forms[0]} and {forms[1]}. Give only one.")
        if not forms and not data.keys() & _WITHOUT_VALUE:
            raise ValidationError(f"has no value. Give one of {', '.join(_FORMS)}.")
        if "patch" in data and forms and forms != ["copy_of"]:
            raise ValidationError(f"has both {forms[0]} and patch. Give only one.")
        literal = next((kind(data[form]) for form, kind in _LITERALS.items() if form in data), None)
        expression = ExprContent(data["expr"]) if "expr" in data else None
        return EntryWrite(
            literal or expression or (PLACEHOLDER if "placeholder" in data else data.get("secret_ref")),
            data.get("copy_of"),
            data.get("sensitive", False),
            data.get("description"),
            data.get("merge"),
            comment=data.get("comment"),
            file=data.get("file"),
            patch=data.get("patch", ()),
            expires_at=data.get("expires_at"),
            lasts="expires_at" in data and data["expires_at"] is None,
            promote=data["promote"] is not False if "promote" in data else None,
        )


class SetSettingsBody(Echoing):
    description = fields.text()
    tier = fields.choice(Tier)
    rank = fields.integer(
        "Within one environment and tier, the higher rank wins.", -HIGHEST_RANK, HIGHEST_RANK
    )
    modules = fields.sequence(
        fields.glob(), "Globs of the modules that it applies to. With none, it applies to all."
    )
    inheritable = fields.boolean("If false, descendants don't see it.")
    managed_by = fields.address("The address of the repository that keeps it.", allow_none=True)
    environment = fields.echoed()

    @pre_load
    def _count_entries(self, data: Any, **_: Any) -> Any:
        """So that a huge set is refused by its own limit, and before its entries are loaded."""
        if isinstance(data, dict) and isinstance(variables := data.get("variables"), dict):
            check_set_size(sum(entry is not None for entry in variables.values()), current_limits())
        return data

    def change(self, data: dict[str, Any], whole: bool) -> SetWrite:
        settings = self.own(data)
        variables = settings.pop("variables", {})
        return SetWrite(settings, variables, whole)


class SetBody(SetSettingsBody):
    variables = fields.mapping(fields.variable(), fields.nested(EntryBody), "All its entries, by name.")

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> SetWrite:
        return self.change(data, whole=True)


class SetPatch(SetSettingsBody):
    variables = fields.mapping(
        fields.variable(),
        fields.nested(EntryBody, allow_none=True),
        "Entries to change; null removes one. What an entry leaves out stays as it is.",
    )

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> SetWrite:
        return self.change(data, whole=False)


class SetChange(SetPatch):
    replace = fields.boolean("Replace the whole set, as a PUT does.")
    if_match = fields.integer("The revision that the set must be at, or 0 if it must be new.")

    @post_load
    def _change(self, data: dict[str, Any], **_: Any) -> SetWrite:
        whole, expected = data.pop("replace", False), data.pop("if_match", None)
        return replace(self.change(data, whole), expected_revision=expected)


class RollbackBody(Strict):
    revision = fields.integer("The set becomes what it was at this revision.", required=True)
    variables = fields.sequence(
        fields.variable(), "Only these go back, and the set's settings stay.", least=1
    )
    keep_secrets = fields.boolean("Leave every sensitive entry as it is now.")


class PurgeBody(Strict):
    variables = fields.sequence(
        fields.variable(), "The names whose every version is destroyed.", least=1, required=True
    )
    keep_current = fields.boolean("Destroy only the earlier versions, so that fetches go on.")
